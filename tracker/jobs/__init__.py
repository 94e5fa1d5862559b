"""The bodies of `record`, `fit` and `bench`, with their outputs, workers and signals."""
