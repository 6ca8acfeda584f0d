"""The `turnledger` command."""
