"""Test real compounds for a leak."""
