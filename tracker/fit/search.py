"""The interface that the cascade and the papers' searches share."""

import math
from typing import Protocol

from tracker.arrays import Array, Points


class Search(Protocol):
    """Each method leaves the fit in the search's `State`, with its ROI loaded for the verifier and heads."""

    def follow(self, image: Array, start: Points, moved: float = math.inf) -> None:
        """Fit from a close start, such as the last frame's fit, which `moved` that many radii."""

    def converge(self, image: Array, start: Points) -> None:
        """Fit from a start that may be far off."""

    def acquire(self, image: Array) -> None:
        """Finish fitting a detection that `Cascade.place` has begun."""
