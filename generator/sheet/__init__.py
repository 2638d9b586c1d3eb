"""Reads the sheet into typed rows. Knows nothing of dbt."""
