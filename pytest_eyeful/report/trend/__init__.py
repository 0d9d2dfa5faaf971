"""Runs over time, for a terminal and as a page."""
