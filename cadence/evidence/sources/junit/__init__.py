"""Evidence from any runner that writes JUnit XML."""
