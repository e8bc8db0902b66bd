"""Cadence proves a plan's acceptance criteria with the project's own tests."""

__version__ = "0.1.0"
