"""Languages whose speakers know many restrictions, on any tiers."""
