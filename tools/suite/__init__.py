"""Grows and proves the suite behind `datasets.bugs()`. See docs/suite.md."""
