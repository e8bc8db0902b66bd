"""Tools that several formats share."""
