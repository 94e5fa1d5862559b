"""Error measures, cross-validation and the model report."""
