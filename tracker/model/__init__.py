"""What is learnt, as frozen data, and its file."""
