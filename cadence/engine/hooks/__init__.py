"""Answers a host's event."""
