"""Rules that users give their speakers, in Python or compiled."""
