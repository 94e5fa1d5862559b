"""Drawing with no window: overlays and synthetic faces."""
