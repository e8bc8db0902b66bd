"""`cadence doctor`: checks the set-up."""
