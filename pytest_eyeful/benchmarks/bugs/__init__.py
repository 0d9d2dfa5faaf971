"""Real bugs of Python and JavaScript releases, each shown among three sound functions."""
