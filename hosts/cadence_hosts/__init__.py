"""Adapters for coding agents. They translate and install, and decide nothing."""
