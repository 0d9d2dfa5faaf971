"""Datasets, and subjects made from git commits."""
