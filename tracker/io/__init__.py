"""Frame sources, annotation files, recordings and network streams."""
