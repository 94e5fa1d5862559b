"""A config and examples in, a model out."""
