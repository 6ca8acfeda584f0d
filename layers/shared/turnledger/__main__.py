"""`python -m turnledger`."""

from turnledger.cli.entry import main

if __name__ == "__main__":
    main()
