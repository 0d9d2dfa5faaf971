"""The formats of findings, one a file."""
