"""Decides which findings are valid and which defects were found."""
