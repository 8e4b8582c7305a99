"""Store a community between two generations, and restore it."""
