"""Learning the reference frame, the texture model and the combined appearance model."""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.geometry import as_complex, as_points, radius
from tracker.model.appearance import AppearanceModel, TextureLayout, TextureModel, to_tangent_space
from tracker.model.scheme import Contour, Scheme
from tracker.model.shape import ShapeModel
from tracker.training.config.appearance import AppearanceConfig
from tracker.training.pca import pca
from tracker.warp.frame import ReferenceFrame, delaunay
from tracker.warp.warper import make_warper

# More examples than this barely move the leading modes, so a random subset bounds time and memory.
MAX_EXAMPLES = 1500
MAX_VALUES = 100_000_000
MAX_SIDE = 512
RIM_POINTS = 20
ALIGNMENTS = 5


class Labelled(Protocol):
    @property
    def image(self) -> Array: ...
    @property
    def points(self) -> Array: ...


def _within(contours: Sequence[Contour], shape: Array, points: Array) -> Array:
    """Which of `points` lie in or on any of the contours of `shape`."""
    polygons = [shape[list(contour.points)] for contour in contours]
    return np.array(
        [any(cv2.pointPolygonTest(each, point, False) >= 0 for each in polygons) for point in points.tolist()]
    )


def triangulate(vertices: Array, scheme: Scheme) -> Array:
    """The Delaunay triangles, less those in a hole or outside a closed outer edge (appendix A)."""
    triangles = delaunay(vertices)
    shape, centres = vertices[: scheme.count], vertices[triangles].mean(1)
    keep = ~_within([contour for contour in scheme.contours if contour.hole], shape, centres)
    edges = [contour for contour in scheme.contours if contour.outer and not contour.hole]
    if all(edge.closed for edge in edges) and _within(edges, shape, shape).all():
        keep &= _within(edges, shape, centres) | (triangles >= scheme.count).any(1)
    return triangles[keep]


def _rim(mean: Array, margin: float, headroom: float) -> Array:
    """Points `margin` outside the convex hull of `mean`, and `headroom` more at the top."""
    if not margin and not headroom:
        return np.empty((0, 2), np.float32)
    outwards = as_points(np.exp(2j * np.pi * np.arange(RIM_POINTS) / RIM_POINTS))
    reach = (mean @ outwards.T).max(0) + margin + headroom * np.maximum(-outwards[:, 1], 0) ** 2
    return as_points(as_complex(outwards) * reach).astype(np.float32)


def lay_out(mean: Array, mean_radius: float, scheme: Scheme, config: AppearanceConfig) -> TextureLayout:
    """The mean shape on a one-pixel grid. `mean_radius` is the examples' size in pixels."""
    if np.linalg.matrix_rank(mean, tol=1e-3) < 2:
        raise TrackerError("the landmarks lie on one line, so they enclose no texture: label one off it")
    rim = _rim(mean, config.margin, config.headroom)
    vertices = np.concatenate([mean, rim])
    vertices -= vertices.min(0)
    if isinstance(config.size, int):
        vertices *= (config.size - 1) / vertices.max()
    else:
        vertices *= min(mean_radius / (2 if config.size == "half" else 1), (MAX_SIDE - 1) / vertices.max())
    width, height = (vertices.max(0) + 1.001).astype(int).tolist()
    frame = ReferenceFrame(vertices, triangulate(vertices, scheme), width, height)
    return TextureLayout(frame, rim, 3 if config.colour else 1)


def learn_texture_model(
    layout: TextureLayout,
    textures: Array,
    config: AppearanceConfig,
    lighting: Array,
    rng: np.random.Generator,
) -> TextureModel:
    """The model of (P, M) normalised `textures`, to be shown in `lighting`: a gain and an offset.

    The textures are left as the model would sample them.
    """
    inner, margin = textures[:, : layout.samples], textures[:, layout.samples :]
    for _ in range(ALIGNMENTS * config.tangent):
        to_tangent_space(textures, inner.mean(0))
    mean, modes, variances = pca(inner, config.texture_modes, rng)
    # The margin is regressed on the modes, so that it follows the object without a background's variance.
    scores = inner @ modes.T - mean @ modes.T
    modes = np.hstack([modes, (scores / (scores**2).sum(0)).T @ margin])
    directions = np.rint(127 * modes / np.abs(modes).max(1, keepdims=True)).astype(np.int8)
    gain, offset = lighting.tolist()
    return TextureModel(
        layout, np.concatenate([mean, margin.mean(0)]), directions, variances, gain, offset, config.tangent
    )


def learn_appearance(
    examples: Sequence[Labelled],
    shape_model: ShapeModel,
    scheme: Scheme,
    config: AppearanceConfig,
    rng: np.random.Generator,
) -> AppearanceModel:
    """Warp the examples into the mean shape, model their textures, and couple those to their shapes."""
    shapes = np.stack([example.points for example in examples])
    layout = lay_out(shape_model.mean, float(radius(shapes).mean()), scheme, config)
    size = layout.pixels.size * layout.channels
    chosen = np.sort(rng.permutation(len(examples))[: min(MAX_EXAMPLES, MAX_VALUES // size)])

    warper = make_warper("software")
    textures, lighting = np.empty((len(chosen), size), np.float32), np.zeros(2)
    for texture, index in zip(textures, chosen, strict=True):
        vertices = layout.vertices(shapes[index], shape_model.mean)
        levels = layout.levels(warper, layout.region(examples[index].image, vertices), vertices)
        texture[:] = layout.normalise(levels)
        lighting += levels[: layout.samples].std(), levels[: layout.samples].mean()
    texture_model = learn_texture_model(layout, textures, config, lighting / len(chosen), rng)

    # Section 5.3: the weight gives shape and texture the same total variance.
    totals = texture_model.variances.sum(), shape_model.variances.sum()
    weight = float(np.sqrt(totals[0] / totals[1])) if all(totals) else 1.0
    scores = np.hstack([weight * shape_model.project(shapes[chosen]), texture_model.project(textures)])
    _, modes, variances = pca(scores.astype(np.float64), config.combined_modes, rng)
    return AppearanceModel(
        shape_model, texture_model, weight, modes.astype(np.float32), variances.astype(np.float32)
    )
