"""Everything that the trainer learns."""

from dataclasses import dataclass
from typing import Literal

from tracker.errors import TrackerError
from tracker.model.appearance import AppearanceModel
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.detector import Detector
from tracker.model.scheme import Scheme
from tracker.model.shape import ShapeModel
from tracker.model.solid import Solid
from tracker.model.stage import CellStage, StripStage


@dataclass(frozen=True, eq=False)
class Model:
    """`config` is the JSON of the config that built it, with every choice filled in.

    The `cascade` search runs the learnt stages in order, and on video may begin at `track_from`. The
    papers' searches run the pixel and profile stages, and leave the learnt ones to place detections.
    `criterion` scores a fit, as the log odds that it lies on the object. A model trained only to be
    cross-validated from given starts has no criterion, detector or solid.
    """

    config: str
    scheme: Scheme
    shape: ShapeModel
    appearance: AppearanceModel
    search: Literal["cascade", "aam", "asm", "alternate"]
    stages: tuple[CellStage | StripStage | PixelStage | ProfileStage, ...]
    track_from: int
    criterion: CellStage | None = None
    detector: Detector | None = None
    solid: Solid | None = None

    def __post_init__(self) -> None:
        counts = {len(self.shape.mean), len(self.appearance.shape.mean), self.scheme.count}
        if self.solid is not None:
            counts.add(len(self.solid.mean))
        if len(counts) > 1 or (self.detector and self.detector.start.shape != self.shape.mean.shape):
            raise TrackerError("the model's parts have different numbers of points")
        for stage in (*self.stages, self.criterion):
            if isinstance(stage, PixelStage | ProfileStage):
                stage.check(self.appearance)
            elif stage is not None:
                stage.check_points(self.scheme.count)
                if (stage.update.network.outputs == 1) != (stage is self.criterion):
                    raise TrackerError("the criterion, and no other stage, must give a score")
        if not 0 <= self.track_from < max(len(self.cascade), 1):
            raise TrackerError("track_from must be one of the learnt stages")

    @property
    def cascade(self) -> list[CellStage | StripStage]:
        return [stage for stage in self.stages if isinstance(stage, CellStage | StripStage)]
