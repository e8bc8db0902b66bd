"""Parsing and writing. One module owns each format."""
