"""Tracking over time: identities, smoothing, pose and expression."""
