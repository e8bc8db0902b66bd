"""Measures work that is still open."""
