"""Git repositories, checkouts and diffs."""
