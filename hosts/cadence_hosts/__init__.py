"""Adapters for coding agents. They translate and install, and decide nothing.

PYTEST_DONT_REWRITE, or pytest warns any program that imports this before it starts.
"""
