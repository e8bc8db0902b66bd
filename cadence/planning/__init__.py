"""From ideas to phases, from tasks to waves, and from one session to the next."""
