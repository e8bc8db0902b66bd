"""The loop's own files."""
