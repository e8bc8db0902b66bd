"""What the engine and the recorder agree on. It imports only the standard library."""
