"""The checks, and the runs that they rest on."""
