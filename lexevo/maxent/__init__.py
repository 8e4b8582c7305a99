"""MaxEnt grammars and their learners."""
