"""Drafting rows of the sheet from what a database says of its tables."""
