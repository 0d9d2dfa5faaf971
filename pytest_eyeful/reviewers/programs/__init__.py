"""Standalone programs, which run in the sandbox and import nothing of this package."""
