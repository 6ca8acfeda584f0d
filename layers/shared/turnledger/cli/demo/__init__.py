"""`turnledger demo`: a made-up week in two projects, to try the ledger on."""
