"""Rules that read what came back to a test on a variant."""
