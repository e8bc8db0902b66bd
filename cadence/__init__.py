"""Cadence proves a plan's acceptance criteria with the project's own tests.

PYTEST_DONT_REWRITE, or pytest warns any program that imports this before it starts.
"""

__version__ = "0.2.0"
