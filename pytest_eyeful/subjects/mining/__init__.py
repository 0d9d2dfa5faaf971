"""Makes subjects of a repository's own fixes."""
