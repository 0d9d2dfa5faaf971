"""Plans a run, makes and owns its records, and holds its verdict. It needs no pytest."""
