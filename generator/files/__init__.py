"""Renders a warehouse as a project's files, and writes them."""
