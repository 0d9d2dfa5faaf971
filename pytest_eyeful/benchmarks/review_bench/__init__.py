"""ReviewBench: pull requests whose golden findings were each accepted or rejected."""
