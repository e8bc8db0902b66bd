"""The commands for before and between phases."""
