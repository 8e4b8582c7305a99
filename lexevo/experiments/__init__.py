"""Scenarios, runs, sweeps, results on disk, summaries and theory."""
