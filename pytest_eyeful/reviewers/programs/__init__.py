"""Programs that run in the sandbox, apart from the rest of the package."""
