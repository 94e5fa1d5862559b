"""Error measures, cross-validation, the model report and the benchmark."""
