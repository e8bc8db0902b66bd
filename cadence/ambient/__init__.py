"""What hooks answer. It runs on every edit, so it imports almost nothing at the top."""
