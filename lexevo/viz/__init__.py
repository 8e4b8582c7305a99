"""Plots, reports and the dashboard."""
