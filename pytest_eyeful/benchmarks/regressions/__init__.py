"""Thirty real bugs, put back into the Python releases that fixed them."""
