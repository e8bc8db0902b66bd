"""Whether work that was settled earlier still holds."""
