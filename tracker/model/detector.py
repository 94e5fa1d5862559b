"""What the detector has learnt."""

from dataclasses import dataclass
from typing import Final, Literal

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.features import CELL, ORIENTATIONS, Hog
from tracker.model.network import Network

WINDOW: Final = 7
"""A window's side in cells."""
WINDOW_PIXELS = CELL * (WINDOW + 1)
WINDOW_FEATURES = ORIENTATIONS * WINDOW**2
TEMPLATES = 4


@dataclass(frozen=True, eq=False)
class Detector:
    """Linear templates screen every window, and a network ranks and places those that pass.

    A window passes where some row of `templates` (TEMPLATES, WINDOW_FEATURES) and `biases` scores over 0.
    `ranker` gives a score, then the log scale, roll, x and y that correct the start. `start` (N, 2) is the
    mean shape in pixels from a window's centre.
    """

    templates: Array
    biases: Array
    ranker: Network
    start: Array
    hog: Hog
    window: Literal[7] = WINDOW

    def __post_init__(self) -> None:
        if self.templates.shape != (TEMPLATES, WINDOW_FEATURES) or self.biases.shape != (TEMPLATES,):
            raise TrackerError("the detector's templates have the wrong size")
        if self.ranker.outputs != 5 or self.ranker.extras:
            raise TrackerError("the detector's ranker must give a score and a pose")
        self.ranker.check_reads(WINDOW_FEATURES)
