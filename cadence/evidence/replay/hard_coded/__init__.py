"""Finds code that answers its tests, and not the problem."""
