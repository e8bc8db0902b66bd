"""What installers and `doctor` print."""
