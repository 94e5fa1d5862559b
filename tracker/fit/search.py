"""The interface that the cascade and the papers' searches share."""

from typing import Protocol

from tracker.arrays import Array, Points


class Search(Protocol):
    """Each method leaves the fit in the search's `State`, with its ROI loaded for the verifier and heads."""

    def follow(self, image: Array, start: Points) -> None:
        """Fit from a close start, such as the previous frame's fit."""

    def converge(self, image: Array, start: Points) -> None:
        """Fit from a start that may be far off."""

    def acquire(self, image: Array) -> None:
        """Finish fitting a detection that `Cascade.place` has begun."""
