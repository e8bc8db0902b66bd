"""`config.toml`."""
