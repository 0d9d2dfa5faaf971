"""Programs for working on the project, which are not installed with it."""
