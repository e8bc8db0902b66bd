"""Reads other tools' specs, and writes them into DRAFTs. See docs/importing.md."""
