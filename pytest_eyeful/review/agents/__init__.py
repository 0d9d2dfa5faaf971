"""Coding agents and review programs that people already have, each in one line."""
