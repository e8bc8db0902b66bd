"""Files, locks, git and child processes."""
