"""The figures of Stegmann's section 5 that need only a model."""

import numpy as np

from tracker.arrays import Array
from tracker.evaluate.report.drawing import (
    BLUE,
    GREY,
    RED,
    Ellipse,
    Figure,
    as_picture,
    draw_image,
    draw_shape,
    panels,
)
from tracker.evaluate.summary import parts
from tracker.geometry import principal_axes
from tracker.model.appearance import AppearanceModel
from tracker.model.model import Model
from tracker.model.shape import ShapeModel
from tracker.warp.warper import make_warper

SHOWN = 3
"""How many of the first modes are drawn."""


def mesh(model: Model) -> Figure:
    figure, (left, right) = panels(1, 2)
    mean, triangles = model.shape.mean, model.appearance.frame.triangles
    draw_shape(left, mean, model.scheme, BLUE)
    for number, point in enumerate(mean[:200]):
        left.annotate(str(number), point, xytext=(2, 2), textcoords="offset points", fontsize=5)
    right.triplot(*model.appearance.vertices(mean).T, triangles, color=BLUE, linewidth=0.6)
    as_picture(left, "Landmarks")
    as_picture(right, "Delaunay mesh")
    return figure


def covariance(shape: ShapeModel) -> Array:
    """(N, 2, N, 2): that of the aligned landmarks, as far as the kept modes explain it."""
    spread = shape.modes.astype(np.float64) * shape.deviations[:, None]
    return (spread.T @ spread + 1e-12 * np.eye(shape.mean.size)).reshape(shape.mean.shape * 2)


def point_spread(model: Model) -> Figure:
    figure, (left, right) = panels(1, 2)
    shape = model.shape
    variances, directions = principal_axes(np.einsum("iaib->iab", covariance(shape)))
    for point, variance, (x, y) in zip(shape.mean, variances, directions[:, 0], strict=True):
        width, height = 2 * np.sqrt(variance)
        left.add_patch(
            Ellipse(point, width, height, angle=np.degrees(np.arctan2(y, x)), fill=False, color=RED)
        )
    for moves in 3 * shape.deviations[:1, None] * shape.modes[:1]:
        right.update_datalim(shape.mean + moves.reshape(-1, 2))
        right.quiver(
            *shape.mean.T,
            *moves.reshape(-1, 2).T,
            color=RED,
            angles="xy",
            scale_units="xy",
            scale=1,
            width=0.004,
        )
    for axes, title in (left, "One standard deviation of each point"), (right, "The first mode, at +3"):
        draw_shape(axes, shape.mean, model.scheme, GREY)
        as_picture(axes, title)
    return figure


def canonical_correlations(covariances: Array) -> Array:
    """(N, N): the greatest correlation between linear maps of two landmarks, from their covariances."""
    whiteners = np.linalg.inv(np.linalg.cholesky(np.einsum("iaib->iab", covariances)))
    return np.linalg.norm(whiteners[:, None] @ covariances.transpose(0, 2, 1, 3) @ whiteners.mT, 2, (2, 3))


def correlations(covariances: Array) -> Figure:
    figure, (left, right) = panels(1, 2, 4.6, 3.8)
    matrix = covariances.transpose(1, 0, 3, 2).reshape(2 * len(covariances), -1)
    deviations = np.sqrt(matrix.diagonal())
    figure.colorbar(left.imshow(matrix / deviations / deviations[:, None], cmap="RdBu_r", vmin=-1, vmax=1))
    figure.colorbar(right.imshow(canonical_correlations(covariances), cmap="Blues", vmin=0, vmax=1))
    left.set_title("Coordinates: every x, then every y", fontsize=10)
    right.set_title("Canonical correlation of landmarks", fontsize=10)
    return figure


def scree(model: Model) -> Figure:
    figure, grid = panels(1, 3, 3.4, 3)
    for axes, (title, part) in zip(grid, parts(model).items(), strict=True):
        kept = len(part.deviations)
        shares = 100 * part.variances[: max(kept + 5, 20)] / part.variances.sum()
        axes.bar(
            np.arange(len(shares)) + 1, shares, color=[BLUE if i < kept else GREY for i in range(len(shares))]
        )
        axes.set(title=f"{title.capitalize()}: {kept} kept", xlabel="Mode", ylabel="Variance (%)")
    return figure


def _render(appearance: AppearanceModel, shape: Array, texture: Array) -> Array:
    points, picture = appearance.instance(shape, texture)
    extent = appearance.vertices(appearance.shape.mean)
    zoom, centre = 200 / np.ptp(extent, axis=0).max(), (extent.min(0) + extent.max(0)) / 2
    background = np.full((256, 256, *picture.shape[2:]), 255, np.uint8)
    vertices = appearance.vertices((points - centre) * zoom + 128)
    return make_warper("software").synthesise(picture, appearance.frame, vertices, background)


def modes(model: Model, kind: str) -> Figure:
    """The first `shape`, `texture` or `combined` modes, a row each, at -3, 0 and +3 standard deviations."""
    appearance = model.appearance
    deviations = parts(model)[kind].deviations
    figure, grid = panels(max(min(len(deviations), SHOWN), 1), 3, 2.6, 2.5)
    for index, axes in enumerate(grid):
        mode, amount = index // 3, 3 * (index % 3 - 1)
        parameters = amount * deviations * (np.arange(len(deviations)) == mode)
        if kind == "shape":
            draw_shape(axes, model.shape.instance(parameters), model.scheme, BLUE)
            axes.update_datalim(1.25 * model.shape.mean)
        elif kind == "texture":
            draw_image(axes, _render(appearance, np.zeros(len(model.shape.modes)), parameters))
        else:
            draw_image(axes, _render(appearance, *appearance.split(parameters)))
        as_picture(axes, f"Mode {mode + 1} at {amount:+}" if amount else "Mean")
    return figure


def texture_variance(model: Model, textures: Array | None) -> Figure:
    """That of (P, M) `textures`, or with none, the part that the kept modes explain."""
    figure, (left, right) = panels(1, 2)
    texture = model.appearance.texture
    variance = texture.deviations**2 @ texture.modes**2 if textures is None else textures.var(0)
    picture = np.atleast_3d(texture.layout.raster(variance)).mean(2)
    draw_image(left, _render(model.appearance, np.zeros(len(model.shape.modes)), 0 * texture.deviations))
    figure.colorbar(right.imshow(np.ma.array(picture, mask=~texture.layout.inside), cmap="gray_r", vmin=0))
    as_picture(left, "Mean")
    as_picture(right, "Variance")
    return figure
