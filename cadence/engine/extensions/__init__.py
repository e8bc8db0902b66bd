"""Finds plugins, and runs their gates."""
