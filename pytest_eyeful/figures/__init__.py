"""Counts, intervals and costs of records. The public names are in `pytest_eyeful.stats`."""
