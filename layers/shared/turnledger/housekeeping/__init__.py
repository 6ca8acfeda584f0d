"""Owning your data: deletion, retention, export and restore."""
