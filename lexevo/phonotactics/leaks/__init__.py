"""Test real compounds for a leak.

The tests are `montecarlo` and `discovering`. Each takes its lists from `inputs`, counts something
at their boundaries as `CutCounts`, and has `chance` compare the total with shuffles.
"""
