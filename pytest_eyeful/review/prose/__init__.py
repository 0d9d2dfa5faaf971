"""Reads a review that is written for people."""
