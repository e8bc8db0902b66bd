"""Plans and the state of the loop."""
