"""Stage 1: what differs from the base."""
