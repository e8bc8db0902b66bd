"""Verdicts, for the terminal and for CI."""
