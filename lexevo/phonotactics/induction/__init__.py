"""Finding the constraints and tiers of a word list."""
