"""The object in three dimensions."""

from dataclasses import dataclass

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError


@dataclass(frozen=True, eq=False)
class Shape3D:
    """X = mean + b @ modes, where each b has unit variance. All float32, in radii of the frontal view.

    `mean` is (N, 3), centred and facing the camera: x is image-right, y down and z away. `modes` is
    (K, N, 3), and `noise` (N,) is how far each point's labels stray from the model, as a deviation.
    """

    mean: Array
    modes: Array
    noise: Array

    def __post_init__(self) -> None:
        count = self.noise.size
        if self.noise.ndim != 1 or self.mean.shape != (count, 3) or self.modes.shape[1:] != (count, 3):
            raise TrackerError("the parts of the 3D shape do not match")
        if not all(np.isfinite(part).all() for part in (self.mean, self.modes)) or not (self.noise > 0).all():
            raise TrackerError("the 3D shape needs finite points and positive noise")
