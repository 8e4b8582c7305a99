"""Grammars over strings, and the tests of a leak."""
