"""What is known before and between phases."""
