"""Weights fitted to a user's data, with their uncertainty."""
