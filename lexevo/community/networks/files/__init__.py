"""Readers of network files and node tables."""
