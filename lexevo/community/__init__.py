"""The Mesa model and its speakers."""
