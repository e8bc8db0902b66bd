"""The steps that change a phase."""
