"""Reads what a test, lint or build command showed."""
