"""Labelled examples: their file formats, checks, splits and crops."""
