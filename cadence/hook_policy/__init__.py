"""Decides how a hook answers. It runs on every edit, so it imports little."""
