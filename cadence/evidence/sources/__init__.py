"""Evidence that is not pytest's."""
