"""How the bundled model's training data is made: see docs/training-data.md."""
