"""Tracking over time: tracks, identities and smoothing."""
