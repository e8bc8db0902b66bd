"""`cadence verify phase` and `verify branch`, which measure settled work again."""
