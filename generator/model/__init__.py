"""Turns rows into a checked warehouse. Knows nothing of files."""
