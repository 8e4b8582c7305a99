"""Which settings matter, which fit the data, and how many runs a contrast needs."""
