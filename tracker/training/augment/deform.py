"""New examples made by bending labelled ones, for shapes that photos seldom show: a blink, an open mouth."""

from collections.abc import Sequence

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.data.crops import Photo, Photos, brightness
from tracker.geometry import as_points, similarity, unpose
from tracker.training.config.schema import Deformation
from tracker.warp.frame import ReferenceFrame, delaunay
from tracker.warp.software import SoftwareWarper

_DONORS = 0.04
"""The share of the photos, those with the widest gap, whose insides fill the gaps that open."""


def _warp(source: Array, vertices: Array, triangles: Array, target: Array, canvas: Array) -> Array:
    frame = ReferenceFrame(vertices.astype(np.float32), triangles, *source.shape[::-1])
    return SoftwareWarper().synthesise(source, frame, target.astype(np.float32), canvas)


class Deformer:
    def __init__(
        self, deformations: Sequence[Deformation], photos: Photos, shapes: Array, mean: Array
    ) -> None:
        self._deformations, self._photos = deformations, photos
        self._ring = 1.5 * np.linalg.norm(mean, axis=1).max() * np.exp(2j * np.pi * np.arange(12) / 12)
        # The mean's triangles keep to the contours, which those of a nearly shut mouth would cut across.
        self._triangles = delaunay(np.vstack([mean, as_points(self._ring)]))
        self._mean = mean
        shapes = unpose(shapes, mean).astype(np.float32)
        self._donors = {}
        for gap in {tuple(deformation.gap) for deformation in deformations if deformation.gap}:
            areas = [cv2.contourArea(shape[list(gap)]) for shape in shapes]
            self._donors[gap] = np.argsort(areas)[::-1][: int(_DONORS * len(photos)) + 1]

    def __call__(self, photo: Photo, rng: np.random.Generator) -> Photo:
        chances = np.array([deformation.chance for deformation in self._deformations])
        chosen = rng.random(len(chances)) < chances
        chosen[rng.choice(len(chances), p=chances / chances.sum())] |= not chosen.any()
        points, gaps = photo.points.copy(), []
        for deformation in (d for d, taken in zip(self._deformations, chosen, strict=True) if taken):
            amount, before = rng.uniform(*deformation.amount), points.copy()
            for move in deformation.moves:
                start = before[move.away_from or move.points]
                points[move.points] += amount * move.share * (before[move.towards] - start)
            gaps += [deformation.gap] if deformation.gap else []

        scale_rotation, shift = similarity(self._mean, photo.points)
        ring = as_points(scale_rotation * self._ring + shift)
        image = _warp(
            photo.image,
            np.vstack([photo.points, ring]),
            self._triangles,
            np.vstack([points, ring]),
            photo.image,
        )
        for gap in gaps:
            donor = self._photos[rng.choice(self._donors[tuple(gap)])]
            inside = donor.image * np.float32(rng.uniform(0.4, 1.1) * brightness(photo) / brightness(donor))
            filled = _warp(inside, donor.points[gap], delaunay(self._mean[gap]), points[gap], image)
            seam = cv2.dilate((filled != image).astype(np.uint8), np.ones((3, 3))) > 0
            image = np.where(seam, cv2.GaussianBlur(filled, (0, 0), 0.6), filled)
        return photo._replace(image=image, points=points)
