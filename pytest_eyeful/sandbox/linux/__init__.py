"""The native sandbox's supervisor. It starts for every job, so it imports little."""
