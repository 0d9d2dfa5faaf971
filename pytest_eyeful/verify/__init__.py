"""Filters findings without the answers."""
