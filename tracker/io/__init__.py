"""Frame sources, recordings and network streams."""
