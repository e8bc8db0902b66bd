"""Stage 5: from checks to a verdict on each criterion."""
