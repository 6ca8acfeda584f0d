"""What every feature builds on: errors, JSON, times, redaction, operations and the budget."""
