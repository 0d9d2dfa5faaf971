"""Code Review Bench: 50 pull requests, each with golden comments."""
