"""The commands that take a phase from its SPEC to its SUMMARY."""
