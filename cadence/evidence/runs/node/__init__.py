"""The `TestRunner` for Vitest and Jest: from a request to their jobs, and back to a record."""
