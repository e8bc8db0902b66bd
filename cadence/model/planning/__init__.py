"""What is kept before and between phases."""
