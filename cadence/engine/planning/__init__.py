"""What happens before and between phases."""
