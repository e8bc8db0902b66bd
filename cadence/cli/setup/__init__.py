"""The commands that install, configure and diagnose."""
