"""The user's own `pytest --cadence`. This part alone calls the engine."""
