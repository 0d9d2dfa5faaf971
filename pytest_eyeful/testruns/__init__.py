"""Runs a subject's tests, and reads their results."""
