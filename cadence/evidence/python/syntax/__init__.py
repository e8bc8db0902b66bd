"""Parses a Python file into statements, and finds those that differ between two versions."""
