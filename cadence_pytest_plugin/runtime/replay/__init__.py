"""Records the calls that reach changed code, and makes them again with other arguments."""
