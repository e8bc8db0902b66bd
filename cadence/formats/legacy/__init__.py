"""The TypeScript tool's files, which we only read."""
