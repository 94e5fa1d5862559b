"""The prediction heads that read a face with iBUG's 68 points, whichever model fitted them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tracker.arrays import Points
from tracker.errors import TrackerError
from tracker.model.features import Roi
from tracker.model.file import bundled_model, read_part
from tracker.model.provenance import Provenance
from tracker.model.stage import Head

PARTS = ("right_eye", "left_eye", "right_brow", "left_brow", "outer_lips")
"""The landmark groups whose visibility is predicted."""
SIZES = {
    "pupils": 4,  # x, y from each eye's centre, right first, in radii and the mean shape's axes
    "gaze": 3,  # a unit vector in the same axes, with z along the line of sight
    "upper_shapes": 19,  # the blendshapes of the eyes and brows, in ARKit's order
    "upper_seen": 4,  # the first four PARTS
    "lower_shapes": 33,
    "lip_gap": 1,  # as a share of 25 mm
    "lower_seen": 1,
}
"""The outputs, in order."""


@dataclass(frozen=True, eq=False)
class FaceHeads:
    """The heads' patches are placed by their own `mean` shape, in their own `roi`."""

    mean: Points
    roi: Roi
    heads: tuple[Head, ...]
    provenance: Provenance

    def __post_init__(self) -> None:
        for head in self.heads:
            head.regressor.check_points(len(self.mean))
        if [(output.name, output.size) for head in self.heads for output in head.outputs] != list(
            SIZES.items()
        ):
            raise TrackerError(f"the face's heads must give {', '.join(SIZES)}")


def heads_file() -> Path:
    return bundled_model().with_suffix(".heads")


@cache
def bundled_heads() -> FaceHeads:
    return read_part(heads_file(), FaceHeads)
