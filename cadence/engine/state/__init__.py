"""Where the loop stands."""
