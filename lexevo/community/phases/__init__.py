"""The phases of a generation, each a function of the state of some communities."""
