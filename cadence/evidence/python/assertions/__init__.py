"""Which checks a test holds and ran, and how much each can tell."""
