"""The one way in from, and out to, users' files."""
