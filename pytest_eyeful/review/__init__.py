"""Runs a reviewer on a change, and reads its findings."""
