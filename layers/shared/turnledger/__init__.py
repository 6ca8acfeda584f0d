"""Turnledger: the record of what coding agents did."""

__version__ = "0.4.0"
