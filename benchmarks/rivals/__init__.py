"""Turnledger beside agentsview and Phoenix, in one run on the same data."""
