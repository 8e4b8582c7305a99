"""What to run: scenarios, and the points of a sweep."""
