"""What lasts on disk: the cache and the records."""
