"""Everything that the trainer learns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from tracker.errors import TrackerError
from tracker.model import ibug
from tracker.model.appearance import AppearanceModel
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.detector import Detector
from tracker.model.features import Roi
from tracker.model.provenance import Provenance
from tracker.model.schedule import Schedule, Thresholds
from tracker.model.scheme import Scheme
from tracker.model.shape import ShapeModel
from tracker.model.shape3d import Shape3D
from tracker.model.stage import CascadeStage, Head, Output

if TYPE_CHECKING:
    from tracker.model.face_mesh import FaceMesh

SCORE = Output("score")
"""The verifier's first output: the log odds that the points lie on the object."""
ERROR = Output("log_error")
"""Its second, unless it is from format 1: the logarithm of the points' likely mean error, in radii."""


def verifier_outputs(count: int) -> tuple[Output, ...]:
    return SCORE, ERROR, Output("visibility", count, "sigmoid")


@dataclass(frozen=True, eq=False)
class Model:
    """`config` is the JSON of the config that built it, with every choice filled in.

    The `cascade` search runs the cascade stages as `schedule` says. The papers' searches run the pixel and
    profile stages, and leave the cascade to place detections. A model trained only to be cross-validated
    from given starts has no verifier, detector or 3D shape.
    """

    config: str
    scheme: Scheme
    shape: ShapeModel
    appearance: AppearanceModel
    search: Literal["cascade", "aam", "asm", "alternate"]
    stages: tuple[CascadeStage | PixelStage | ProfileStage, ...]
    schedule: Schedule = field(default_factory=Schedule)
    thresholds: Thresholds = field(default_factory=Thresholds)
    roi: Roi = field(default_factory=Roi)
    verifier: Head | None = None
    detector: Detector | None = None
    shape3d: Shape3D | None = None
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        counts = {len(self.shape.mean), len(self.appearance.shape.mean), self.scheme.count}
        if self.shape3d is not None:
            counts.add(len(self.shape3d.mean))
        if len(counts) > 1 or (self.detector and self.detector.start.shape != self.shape.mean.shape):
            raise TrackerError("the model's parts have different numbers of points")
        for part in (*self.stages, self.verifier):
            if isinstance(part, PixelStage | ProfileStage):
                part.check(self.appearance)
            elif part is not None:
                part.regressor.check_points(self.scheme.count)
        if self.verifier and self.verifier.outputs not in ((SCORE,), verifier_outputs(self.scheme.count)):
            raise TrackerError("the verifier must give a score, alone or with the error and visibility")
        first = max(self.schedule.track_from, self.schedule.settled_from)
        if (self.search == "cascade" or self.detector) and first >= len(self.cascade):
            raise TrackerError("it has no cascade stage to track from")

    @property
    def cascade(self) -> list[CascadeStage]:
        return [stage for stage in self.stages if isinstance(stage, CascadeStage)]

    @property
    def mesh(self) -> "FaceMesh | None":
        """The `triangles` and `uv` of `Face.mesh`, or None unless the points are iBUG's 68."""
        from tracker.model.face_mesh import (
            bundled_mesh,
        )  # late, because the file's reader imports this module

        return bundled_mesh() if ibug.is_ibug(self.scheme) else None
