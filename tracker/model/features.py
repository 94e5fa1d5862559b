"""How features are computed. Weights depend on every value here, so each model's file holds its own.

A `Literal` is compiled into the kernels: a file that asks for another value is refused.
"""

from dataclasses import dataclass
from typing import Final, Literal

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.warp.frame import ReferenceFrame

CELL: Final = 4
ORIENTATIONS: Final = 8
LEVELS: Final = 3
STRIP_LENGTH: Final = 11
STRIP_WIDTH: Final = 5
STRIP_FEATURES: Final = 64


@dataclass(frozen=True)
class Roi:
    """The grey pyramid around one object, which is all that a fit reads of an image.

    The image is shrunk by the largest whole factor that leaves the object at least `radius` pixels, and cut
    `margin` radii past the points. Samples over `coarsen` pixels apart are taken from the next level.
    """

    radius: float = 30.0
    margin: float = 0.58
    coarsen: float = 1.7
    levels: Literal[3] = LEVELS

    def __post_init__(self) -> None:
        if not (1 <= self.radius <= 100 and 0 <= self.margin <= 10 and self.coarsen > 0):
            raise TrackerError("the ROI's radius, margin or spacing is out of range")


@dataclass(frozen=True)
class Hog:
    """Histograms of oriented gradients, in cells `cell` pixels apart that each pool twice that.

    A cell is divided by the mean energy of its 3x3 block, plus `mean_share` of the whole patch's, plus
    `floor` grey levels, and is then square-rooted.
    """

    mean_share: float = 0.3
    floor: float = 8.0
    cell: Literal[4] = CELL
    orientations: Literal[8] = ORIENTATIONS

    def __post_init__(self) -> None:
        if not (self.floor > 0 and self.mean_share >= 0):
            raise TrackerError("HOG needs a positive floor")


def hog_size(width: int, height: int) -> int:
    """The number of values that describe an image of this size."""
    return ORIENTATIONS * (height // CELL - 1) * (width // CELL)


@dataclass(frozen=True, eq=False)
class Patch:
    """HOG of the image warped to `frame`, whose pixel is `spacing` radii wide.

    The frame's first vertices follow the landmarks `anchors`. The others lie at the (R, 2) `ring`, in the
    mean shape's axes, around the centre of the landmarks `pivot`. With no anchors, the patch is rigid.
    """

    frame: ReferenceFrame
    anchors: Array
    pivot: Array
    ring: Array
    spacing: float
    hog: Hog
    intensity_gain: float = 0.0
    """Unless 0, the patch's 2x2 block means follow its HOG: 1 plus this times their standard score."""

    def __post_init__(self) -> None:
        for landmarks in self.anchors, self.pivot:
            if landmarks.dtype != np.int32 or landmarks.ndim != 1 or landmarks.min(initial=0) < 0:
                raise TrackerError("a patch's anchors and pivot must be landmark numbers")
        if self.ring.shape != (len(self.frame.vertices) - len(self.anchors), 2) or not len(self.pivot):
            raise TrackerError("a patch needs a pivot, and an anchor or a place on its ring for each vertex")
        if self.frame.width % 16 or self.frame.height % CELL or self.frame.height < 16:
            raise TrackerError("a patch must be a multiple of 16 pixels wide and of 4 high")

    def size(self, points: int) -> int:
        """The number of features, for a shape of that many points."""
        if max(self.anchors.max(initial=0), self.pivot.max()) >= points:
            raise TrackerError("a patch names a landmark that the model does not have")
        width, height = self.frame.width, self.frame.height
        return hog_size(width, height) + (width * height // 4 if self.intensity_gain else 0)


@dataclass(frozen=True)
class Strips:
    """Differences in a strip of `length` x `width` samples along each landmark's normal.

    Samples are `spacing` radii apart along a strip, and `across` times that across it. The differences are
    scaled by `gain` over their mean size plus `floor` grey levels, split by sign, and square-rooted.
    Feature k of landmark i is number `k * N + i`.
    """

    spacing: float
    across: float = 1.5
    gain: float = 0.2
    floor: float = 1.0
    length: Literal[11] = STRIP_LENGTH
    width: Literal[5] = STRIP_WIDTH

    def __post_init__(self) -> None:
        if not min(self.spacing, self.across, self.gain, self.floor) > 0:
            raise TrackerError("strips need a positive spacing, gain and floor")

    def size(self, points: int) -> int:
        """The number of features, for a shape of that many points."""
        return STRIP_FEATURES * points


Features = Patch | Strips
