"""Summaries of runs, with their uncertainty."""
