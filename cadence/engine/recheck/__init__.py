"""`cadence verify phase`: measures settled work again."""
