"""A reviewer that is a Python function."""
