"""The pictures and starting points that the stages, criterion and detector learn from.

Shapes here are complex: (..., N) x + iy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from tracker.arrays import Array
from tracker.data.crops import Photo, mirrored
from tracker.geometry import as_complex, complex_similarity
from tracker.model.scheme import Scheme
from tracker.training.augment.backgrounds import random_patch
from tracker.training.augment.pipeline import augmented, degraded
from tracker.training.parallel import in_chunks

SCENE = 320
"""The side of a picture with no object."""


def make_pictures(
    photos: Sequence[Photo],
    backgrounds: Sequence[Array],
    scheme: Scheme,
    strength: float,
    count: int,
    rng: Generator,
) -> list[Photo]:
    """`count` augmented pictures, from each of the photos in turn."""

    def work(rows: range, rng: Generator) -> list[Photo]:
        chosen = (photos[row % len(photos)] for row in rows)
        flipped = (
            mirrored(photo, scheme) if scheme.mirror and rng.random() < 0.5 else photo for photo in chosen
        )
        return [augmented(photo, backgrounds, scheme, strength, rng) for photo in flipped]

    return [picture for part in in_chunks(work, count, "Augmenting", rng) for picture in part]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`pictures` are augmented and shuffled. `mean` is the (N, 2) mean shape."""

    pictures: Sequence[Photo]
    backgrounds: Sequence[Array]
    scheme: Scheme
    mean: Array

    @cached_property
    def truths(self) -> Array:
        return np.array([as_complex(picture.points) for picture in self.pictures], np.complex64)

    @cached_property
    def shapes(self) -> Array:
        """A sample of the unposed shapes."""
        return self.unposed(self.truths[:10000], self.truths[:10000])

    def scene(self, rng: Generator) -> Array:
        """A square picture with no object, harmed as the pictures are, so that harm is no clue."""
        return degraded(random_patch(self.backgrounds, SCENE, rng), 35, 1, rng)

    def pose(self, shapes: Array) -> tuple[Array, Array]:
        """(..., 1) `scale_rotation` and `centre`, as the fitter finds them."""
        return complex_similarity(as_complex(self.mean), shapes)

    def unposed(self, shapes: Array, fits: Array) -> Array:
        """`shapes`, less the pose of `fits`."""
        scale_rotation, centre = self.pose(fits)
        return ((shapes - centre) / scale_rotation).astype(np.complex64)

    def displaced(self, unposed: Array, truths: Array, spread: Array | float, rng: Generator) -> Array:
        """`unposed` shapes near the pose of `truths`, off by about `spread` radii."""
        scale_rotation, centre = self.pose(truths)
        scale, roll, x, y = (rng.standard_normal((4, len(truths))) * spread)[..., None]
        return scale_rotation * (np.exp(0.75 * scale + 1.2j * roll) * unposed + x + 1j * y) + centre

    def detected(self, truths: Array, rng: Generator) -> Array:
        """Starts as the detector gives them, or as a track that has slipped leaves them."""
        others = rng.choice(self.shapes, len(truths))
        unposed = np.where(rng.random((len(truths), 1)) < 0.65, as_complex(self.mean), others)
        return self.displaced(unposed, truths, rng.uniform(0.04, 0.22, len(truths)), rng)

    def tracked(self, truths: Array, rng: Generator) -> Array:
        """Starts as the previous frame gives them: nearly the same pose, but perhaps another expression."""
        count = len(truths)
        changes = rng.choice(self.shapes, (count, 4)) - (own := self.unposed(truths, truths))[:, None]
        change = changes[np.arange(count), np.abs(changes).sum(-1).argmin(1)]
        return self.displaced(
            own + rng.random((count, 1)) * change, truths, 0.01 + 0.1 * rng.random(count) ** 2, rng
        )
