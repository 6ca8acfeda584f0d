"""Turnledger: the record of what coding agents did."""

__version__ = "0.5.0"
