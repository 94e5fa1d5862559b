"""One labelled object in one photo."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from tracker.arrays import Array, Points
from tracker.io.images import read_image


@dataclass(frozen=True, eq=False)
class Example:
    """(N, 2) float32 `points` in the upright photo at `image`, whose (width, height) is `size`."""

    image: Path
    points: Points
    name: str
    size: tuple[int, int]
    known: Array | None = None
    """(N,) bool, if some points are only guesses. Those give a fit its start, and are never its target."""
    person: str | None = None
    """Who it shows, where the labels say."""
    targets: Mapping[str, Array] = field(default_factory=dict)
    """What else is known of it, such as `visibility`, with NaN for what is not."""

    def read(self) -> Array:
        """The photo, as (height, width, 3) uint8 BGR."""
        return read_image(self.image)


def by_photo(examples: Iterable[Example]) -> list[list[Example]]:
    """The runs of examples that share a photo, which then needs decoding only once."""
    return [list(group) for _, group in groupby(examples, lambda example: example.image)]
