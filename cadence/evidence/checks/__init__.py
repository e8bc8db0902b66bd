"""Stage 4: each check is decided in the module of its name. Nothing here runs a test."""
