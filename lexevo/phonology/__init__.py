"""Segments, patterns, word lists and the Monte Carlo test."""
