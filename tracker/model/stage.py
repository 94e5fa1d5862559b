"""The stages of a search: what each samples, and the update that it predicts."""

from dataclasses import dataclass

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.lanes import whole
from tracker.model.cells import cell_count
from tracker.model.network import Network
from tracker.warp.frame import ReferenceFrame

STRIP_LENGTH, STRIP_WIDTH, STRIP_FEATURES = 11, 5, 64


@dataclass(frozen=True, eq=False)
class Update:
    """A change in pose and shape parameters b, where the unposed shape is `mean + b @ basis`.

    `basis` is (P, 2N) and orthonormal. The network sees `b * gains` beside the features, and gives the
    change in b, or else a single score.
    """

    basis: Array
    gains: Array
    network: Network

    def __post_init__(self) -> None:
        if self.basis.ndim != 2 or not self.gains.shape == self.basis.shape[:1] == (self.network.extras,):
            raise TrackerError("an update's basis does not match its network")
        if self.network.outputs not in (1, len(self.basis)):
            raise TrackerError("an update must predict each of its parameters, or one score")

    def check_points(self, count: int) -> None:
        if self.basis.shape[1] != 2 * count:
            raise TrackerError("an update is for another number of points")


@dataclass(frozen=True, eq=False)
class Mesh:
    """A frame whose first vertices follow the landmarks `anchors`, and whose others follow only the pose.

    `ring` (R, 2) places those in the mean shape's coordinates, and `spacing` is the frame's pixel in radii.
    """

    frame: ReferenceFrame
    anchors: Array
    ring: Array
    spacing: float

    def __post_init__(self) -> None:
        if self.anchors.dtype != np.int32 or self.anchors.ndim != 1 or self.anchors.min(initial=0) < 0:
            raise TrackerError("a mesh's anchors must be landmark numbers")
        if self.ring.shape != (len(self.frame.vertices) - len(self.anchors), 2):
            raise TrackerError("a mesh needs an anchor or a place on its ring for each vertex")
        if self.frame.width % 16 or self.frame.height % 4 or self.frame.height < 16:
            raise TrackerError("a frame for gradient cells must be a multiple of 16 wide and of 4 high")

    @property
    def features(self) -> int:
        return cell_count(self.frame.width, self.frame.height)


@dataclass(frozen=True, eq=False)
class CellStage:
    """An AAM stage on gradient orientation cells of the shape-free texture."""

    mesh: Mesh
    update: Update

    def check_points(self, count: int) -> None:
        if self.mesh.anchors.max(initial=0) >= count:
            raise TrackerError("a mesh names a landmark that the model does not have")
        self.update.check_points(count)
        self.update.network.check_reads(self.mesh.features)


@dataclass(frozen=True, eq=False)
class StripStage:
    """An ASM stage on a strip along each landmark's normal, with samples `spacing` radii apart."""

    spacing: float
    update: Update

    def check_points(self, count: int) -> None:
        self.update.check_points(count)
        self.update.network.check_reads(STRIP_FEATURES * whole(count))
