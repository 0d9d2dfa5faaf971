"""Compares a reviewer with its baseline, and decides. It works on plain records."""
