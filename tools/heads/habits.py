"""One person's own way of making each shape. With ICT's one sculpt of each, the heads learn that sculpt."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tools.geometry import Array
from tracker.face.blendshapes import NAMES, TWINS, indices

_WAVES, _SHEAR = 6, 0.27
_LIDS = np.array([name.startswith("eye") for name in NAMES])
"""These are only scaled, or they would leave the eyeballs."""


@dataclass(frozen=True)
class Habits:
    sculpts: Array
    """(52, V, 3): the rig that they start from."""
    ranges: Array
    """(52,): how far each sculpt is taken at a weight of 1."""
    waves: Array
    """(V, _WAVES): smooth noise over the mesh."""
    shears: Array
    """(52, _WAVES, 9): from that noise, the change in each shape's direction and size."""
    wrinkling: float
    eye_radius: float
    """From the eye's centre of rotation to its pupil, as a share of ICT's, which is a quarter too long."""

    def offsets(self, shape: int) -> Array:
        """(V, 3): this person's version of one shape."""
        sculpt, shear = self.sculpts[shape], (self.waves @ self.shears[shape]).reshape(-1, 3, 3)
        return self.ranges[shape] * (sculpt + np.einsum("vij,vj->vi", shear, sculpt))


def random_habits(neutral: Array, sculpts: Array, rng: Generator) -> Habits:
    ranges = rng.uniform(0.55, 1.25, len(NAMES))
    ranges = np.where(np.arange(len(NAMES)) < TWINS, ranges, ranges[TWINS]) * rng.uniform(
        0.92, 1.08, len(NAMES)
    )
    ranges[indices("eyeLookDown", "eyeLookUp")] = rng.uniform(0.3, 1.25)
    ranges[indices("eyeWide")] *= 1.3
    waves = np.sin(neutral @ rng.normal(0, 0.3, (3, _WAVES)) + rng.uniform(0, 2 * np.pi, _WAVES))
    shears = rng.normal(0, _SHEAR * np.sqrt(2 / _WAVES), (len(NAMES), _WAVES, 9)) * ~_LIDS[:, None, None]
    return Habits(
        sculpts,
        ranges.astype(np.float32),
        waves.astype(np.float32),
        shears.astype(np.float32),
        wrinkling=float(np.clip(rng.uniform(-0.6, 1.2), 0, 1)),
        eye_radius=rng.uniform(0.78, 1.05),
    )
