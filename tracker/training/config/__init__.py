"""A training config: its keys, its YAML, and the defaults that depend on the examples."""
