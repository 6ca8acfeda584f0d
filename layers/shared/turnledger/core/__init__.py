"""What every feature builds on: errors, JSON, times, ids, roles, redaction and the budget."""
