"""Copies from other databases: remote → spool → landing. Only this package needs the extra `extract`."""
