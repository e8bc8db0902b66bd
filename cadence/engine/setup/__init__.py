"""Installs and configures."""
