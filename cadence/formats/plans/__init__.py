"""The Markdown that people write: DRAFTs and SPECs."""
