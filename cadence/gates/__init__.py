"""The gates that can refuse an approval or a settle."""
