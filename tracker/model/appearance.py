"""The shape-free texture model, and the combined appearance model (Stegmann's equations 1 to 4)."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.geometry import as_complex, as_points, radius, similarity
from tracker.model.shape import ShapeModel
from tracker.warp.frame import ReferenceFrame
from tracker.warp.region import Region, cut
from tracker.warp.warper import Warper

MAX_GAIN = 4.0
"""The most that `to_tangent_space` amplifies a texture that is nothing like the mean."""


def to_tangent_space(textures: Array, mean: Array) -> None:
    """Cootes's normalisation: scale (..., M) textures in place, so that each projects onto `mean` as
    `mean` itself does. Values past the length of `mean` are scaled but not measured."""
    likeness = textures[..., : len(mean)] @ mean / max(float(mean @ mean), 1e-9)
    textures /= np.maximum(likeness, 1 / MAX_GAIN)[..., None]


@dataclass(frozen=True, eq=False)
class TextureLayout:
    """Where a texture vector's samples lie.

    The vertices of `frame` are the N landmarks and then a `rim` of (R, 2) points, in the mean shape's
    units, that follows only the pose. A vector holds each pixel's `channels` in turn: first the pixels
    between the landmarks, which alone are analysed, and then those of the margin, which are only drawn.
    """

    frame: ReferenceFrame
    rim: Array
    channels: int

    def __post_init__(self) -> None:
        if self.rim.shape[1:] != (2,) or self.channels not in (1, 3):
            raise TrackerError("a texture needs a rim of x, y points, and 1 or 3 channels")

    @property
    def landmarks(self) -> int:
        return len(self.frame.vertices) - len(self.rim)

    @cached_property
    def inside(self) -> Array:
        """(height, width) bool: the pixels between the landmarks."""
        return self.frame.mask & (self.frame.triangles.max(1) < self.landmarks)[self.frame.owners]

    @cached_property
    def pixels(self) -> Array:
        """The flat index in the frame of each of a vector's pixels: appendix B's lookup table."""
        return np.concatenate([np.flatnonzero(self.inside), np.flatnonzero(self.frame.mask & ~self.inside)])

    @cached_property
    def samples(self) -> int:
        """How many of a vector's values are analysed."""
        return int(self.inside.sum()) * self.channels

    @cached_property
    def _nearest(self) -> Array:
        """(height, width): the vector's nearest pixel, so that bilinear drawing leaves no dark fringe."""
        _, labels = cv2.distanceTransformWithLabels(
            (~self.frame.mask).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        return np.argsort(self.pixels)[labels.astype(int) - 1]

    def vertices(self, points: Array, mean: Array) -> Array:
        """The mesh's (V, 2) float32 vertices for (N, 2) `points`, given the mean shape."""
        if len(self.rim):
            scale_rotation, shift = similarity(mean, points)
            points = np.concatenate([points, as_points(scale_rotation * as_complex(self.rim) + shift)])
        return np.ascontiguousarray(points, np.float32)

    def region(self, image: Array, vertices: Array, room: float = 0) -> Region:
        """The surroundings of `vertices` in a grey or BGR image, at about the frame's resolution."""
        spacing = float(radius(vertices) / radius(self.frame.vertices))
        return cut(image, vertices, spacing=spacing, grey=self.channels == 1, room=room)

    def levels(self, warper: Warper, region: Region, vertices: Array) -> Array:
        """The vector of raw levels under `vertices`."""
        warped = warper.analyse(region.image, self.frame, region.locate(vertices))
        if warped.ndim == 2 and self.channels == 3:
            warped = cv2.cvtColor(warped, cv2.COLOR_GRAY2BGR)
        return warped.reshape(-1, self.channels).take(self.pixels, axis=0).ravel()

    def normalise(self, levels: Array) -> Array:
        """A vector with the lighting's offset and gain removed: of zero mean and unit variance."""
        centred = levels - levels[: self.samples].mean()
        inner = centred[: self.samples]
        centred /= max(float(inner @ inner / self.samples) ** 0.5, 1e-3)
        return centred

    def raster(self, vector: Array) -> Array:
        """A vector laid out as a (height, width) or (height, width, 3) image."""
        return (vector.reshape(-1, 3) if self.channels == 3 else vector).take(self._nearest, axis=0)


@dataclass(frozen=True, eq=False)
class TextureModel:
    """t = mean + b @ modes (equation 1), on normalised vectors.

    `directions` holds the modes as int8, a quarter of the size, which changes their energy by 0.02%.
    `variances` has every eigenvalue, kept or not. `gain` and `offset` are the examples' mean lighting.
    With `tangent`, vectors are also scaled into the tangent space at the mean.
    """

    layout: TextureLayout
    mean: Array
    directions: Array
    variances: Array
    gain: float
    offset: float
    tangent: bool = False

    def __post_init__(self) -> None:
        if self.mean.ndim != 1 or self.directions.shape[1:] != self.mean.shape:
            raise TrackerError("the texture modes do not match the mean texture")
        if self.mean.size != self.layout.pixels.size * self.layout.channels or not self.layout.samples:
            raise TrackerError("the mean texture does not match its reference frame")
        if (
            self.variances.ndim != 1
            or len(self.variances) < len(self.directions)
            or (self.variances <= 0).any()
        ):
            raise TrackerError("each texture mode needs a positive variance")

    @cached_property
    def modes(self) -> Array:
        """(K, M) float32, orthonormal over the analysed samples."""
        modes = self.directions.astype(np.float32)
        modes /= np.linalg.norm(modes[:, : self.layout.samples], axis=1, keepdims=True)
        return modes

    @property
    def deviations(self) -> Array:
        return np.sqrt(self.variances[: len(self.directions)])

    def normalise(self, levels: Array) -> Array:
        texture = self.layout.normalise(levels)
        if self.tangent:
            to_tangent_space(texture, self.mean[: self.layout.samples])
        return texture

    def instance(self, parameters: Array) -> Array:
        return self.mean + parameters.astype(np.float32) @ self.modes

    def project(self, texture: Array) -> Array:
        samples = self.layout.samples
        return (texture[..., :samples] - self.mean[:samples]) @ self.modes[:, :samples].T

    def reconstruct(self, texture: Array) -> Array:
        """The nearest texture that the model can make."""
        return self.instance(self.project(texture))

    def reconstruction_error(self, texture: Array) -> float:
        """Wang's criterion (section 3.1), the distance to the reconstruction, as a root mean square."""
        samples = self.layout.samples
        difference = texture[:samples] - self.mean[:samples]
        parameters = self.modes[:, :samples] @ difference
        return (max(float(difference @ difference - parameters @ parameters), 0.0) / samples) ** 0.5

    def image(self, texture: Array) -> Array:
        """A normalised vector as a uint8 image of the reference frame, in the examples' mean lighting."""
        return self.layout.raster(np.clip(texture * self.gain + self.offset + 0.5, 0, 255).astype(np.uint8))


@dataclass(frozen=True, eq=False)
class AppearanceModel:
    """[weight * b_s, b_t] = c @ modes (equations 2 and 3). `variances` has every eigenvalue, kept or not."""

    shape: ShapeModel
    texture: TextureModel
    weight: float
    modes: Array
    variances: Array

    def __post_init__(self) -> None:
        if self.texture.layout.landmarks != len(self.shape.mean):
            raise TrackerError("the texture's mesh does not match the shape model")
        if self.modes.shape[1:] != (len(self.shape.modes) + len(self.texture.directions),):
            raise TrackerError("the combined modes do not match the shape and texture modes")
        if self.variances.ndim != 1 or len(self.variances) < len(self.modes) or (self.variances <= 0).any():
            raise TrackerError("each combined mode needs a positive variance")
        if not self.weight > 0:
            raise TrackerError("the combined model needs a positive weight")

    @property
    def frame(self) -> ReferenceFrame:
        return self.texture.layout.frame

    @property
    def deviations(self) -> Array:
        return np.sqrt(self.variances[: len(self.modes)])

    def vertices(self, points: Array) -> Array:
        """The vertices that a warper needs, with `frame`, for (N, 2) points in an image."""
        return self.texture.layout.vertices(points, self.shape.mean)

    def sample(self, warper: Warper, image: Array, points: Array) -> Array:
        """The normalised shape-free texture under (N, 2) points in a grey or BGR image."""
        layout, vertices = self.texture.layout, self.vertices(points)
        return self.texture.normalise(layout.levels(warper, layout.region(image, vertices), vertices))

    def combine(self, shape: Array, texture: Array) -> Array:
        """Equations 2 and 3: the combined parameters c for shape and texture parameters."""
        return np.concatenate([self.weight * shape, texture], axis=-1) @ self.modes.T

    def split(self, combined: Array) -> tuple[Array, Array]:
        """Equation 4: the shape and texture parameters for combined parameters c."""
        both, count = combined @ self.modes, len(self.shape.modes)
        return both[..., :count] / self.weight, both[..., count:]

    def instance(self, shape: Array, texture: Array) -> tuple[Array, Array]:
        """The (N, 2) shape, of radius about 1, and the uint8 texture image for these parameters."""
        return self.shape.instance(shape), self.texture.image(self.texture.instance(texture))
