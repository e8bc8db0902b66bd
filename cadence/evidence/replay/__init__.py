"""Makes the tests' calls again with other arguments, on the old code and on the new."""
