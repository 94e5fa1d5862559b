"""A clip synthesised from a model's appearance modes, with its true points."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.geometry import as_complex, as_points
from tracker.model.appearance import AppearanceModel
from tracker.warp.frame import ReferenceFrame
from tracker.warp.software import SoftwareWarper

FPS = 30.0
MOVING_MODES = 10
PERIOD = 12.0  # seconds after which the motion repeats


class SyntheticClip:
    """The modelled object drifts, turns and changes over a plain backdrop. The same time, the same frame."""

    def __init__(
        self, appearance: AppearanceModel, size: tuple[int, int] = (640, 480), seed: int = 0
    ) -> None:
        self._appearance, self._size, self._warper = appearance, size, SoftwareWarper()
        rng = np.random.default_rng(seed)
        self._cycles = np.concatenate([(1, 2, 1, 2), rng.integers(2, 6, MOVING_MODES)])
        self._phases = np.pi * rng.integers(0, 2, len(self._cycles))
        self._backdrop = backdrop(*size)
        self._mesh, self._opacity = margin_first(appearance), feather(appearance)

        # Appearance modes mix shape with lighting. To keep the light steady, move the shape modes,
        # and take the texture that the combined model expects with that shape.
        shapes, textures = appearance.split(np.diag(appearance.deviations))
        self._texture_for_shape = np.linalg.lstsq(shapes[:, :MOVING_MODES], textures, rcond=1e-3)[0]

    def frame(self, seconds: float) -> tuple[Array, Array]:
        """The uint8 BGR image at this time, and its (N, 2) float32 true points."""
        appearance, (width, height) = self._appearance, self._size
        waves = np.sin(2 * np.pi * self._cycles * seconds / PERIOD + self._phases)
        (across, down, zoom, roll), count = waves[:4], len(self._texture_for_shape)
        shape = np.zeros(len(appearance.shape.modes))
        shape[:count] = waves[4 : 4 + count] * appearance.shape.deviations[:count]
        points, texture = appearance.instance(shape, shape[:count] @ self._texture_for_shape)

        scale_rotation = 0.175 * min(width, height) * np.exp(0.08 * zoom + 0.13j * roll)
        centre = width * (0.5 + 0.07 * across) + 1j * height * (0.56 + 0.025 * down)
        points = as_points(scale_rotation * as_complex(points) + centre).astype(np.float32)
        return self._draw(texture, appearance.vertices(points)), points

    def frames(self, count: int) -> Iterator[tuple[float, Array, Array]]:
        """The time, image and true points of the first `count` frames."""
        for number in range(count):
            yield number / FPS, *self.frame(number / FPS)

    def _draw(self, texture: Array, vertices: Array) -> Array:
        layer = cv2.cvtColor(texture, cv2.COLOR_GRAY2BGRA if texture.ndim == 2 else cv2.COLOR_BGR2BGRA)
        layer[:, :, 3] = self._opacity
        empty = np.zeros((*self._size[::-1], 4), np.uint8)
        layer = self._warper.synthesise(layer, self._mesh, vertices, empty)
        opacity = layer[:, :, 3] / np.float32(255)
        return cv2.blendLinear(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), self._backdrop, opacity, 1 - opacity)


def backdrop(width: int, height: int) -> Array:
    """A studio's wall, lit from behind the subject."""
    x, y = np.linspace(-1, 1, 64), np.linspace(-1, 1, 48)[:, None]
    glow = np.exp(-1.3 * (x**2 + 0.7 * y**2))[:, :, None]
    return cv2.resize((34, 27, 22) + glow * (52, 44, 38), (width, height)).round().astype(np.uint8)


def margin_first(appearance: AppearanceModel) -> ReferenceFrame:
    """The frame, ordered so that where a turned shape crosses the rim, the margin folds behind it."""
    triangles = appearance.frame.triangles
    in_margin = triangles.max(1) >= appearance.texture.layout.landmarks
    return replace(appearance.frame, triangles=np.concatenate([triangles[in_margin], triangles[~in_margin]]))


def feather(appearance: AppearanceModel) -> Array:
    """The texture's opacity: full between the landmarks, and fading across the margin."""
    inside, mesh = appearance.texture.layout.inside, appearance.frame.mask
    to_landmarks = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 5)
    to_rim = cv2.distanceTransform(np.pad(mesh, 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    if not len(appearance.texture.layout.rim):
        return np.full(mesh.shape, 255, np.uint8)
    share = np.clip(1.4 * (to_rim - 1) / (to_rim + to_landmarks), 0, 1)
    return (255 * share**2 * (3 - 2 * share)).astype(np.uint8)
