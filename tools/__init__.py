"""Throwaway servers for the tests and the benchmark."""
