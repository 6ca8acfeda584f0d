"""Turnledger: the record of what coding agents did."""
