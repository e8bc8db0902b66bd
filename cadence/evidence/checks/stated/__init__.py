"""The seventh check: whether a criterion's tests use the values that it states."""
