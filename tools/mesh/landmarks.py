"""The 68 points' 3D shape, from which the pose is fitted."""

import numpy as np

from tools.geometry import Array, rotation
from tools.markup import JAW, MIRROR, Markup
from tracker.geometry import principal_axes
from tracker.model.face_mesh import MAX_PITCH, MAX_YAW, Landmarks

YAWS, PITCHES = np.linspace(-MAX_YAW, MAX_YAW, 19), np.linspace(-MAX_PITCH, MAX_PITCH, 9)
MODES = 10
"""More gave no better a pose on renderings."""
_NOISE = {
    **dict.fromkeys([0, 1], 2.1),
    **dict.fromkeys([2, 3], 9.0),  # where the outline jumps between the cheek and the jaw's edge
    **dict.fromkeys([*range(4, 9), *range(17, 22)], 3.2),
    **dict.fromkeys([27, 28, 29, 30, 36], 1.5),
    **dict.fromkeys([31, 32, 33, 37, 38], 2.0),  # with sharper upper lids, a blink would read as a nod
}
NOISE = np.array([_NOISE.get(point, _NOISE.get(twin, 1.0)) for point, twin in enumerate(MIRROR.tolist())])
"""In mm. It was chosen for the best pose on our own renderings and on FairFace's validation photos."""
EXPRESSION_DEVIATION = 0.12
"""How much of each blendshape the modes allow for, since the measured ones are inexact or absent."""
STRONG = 0.7
"""The weight at which each shape's effect on the points is taken."""
ASYMMETRY = 0.6
"""Lopsided modes mimic yaw and roll, so they are allowed less."""


def frontal(markup: Markup, vertices: Array, offsets: Array) -> tuple[Array, Array]:
    """The (68, 3) points of a head that faces the camera, and their share of (K, V, 3) offsets."""
    used, compact = markup.compact()
    located = compact.locate(np.hstack([vertices[used], *offsets[:, used]]))
    columns = located.reshape(len(located), -1, 3).swapaxes(0, 1)
    return columns[0], columns[1:]


def landmarks(markup: Markup, neutral: Array, identity: Array, shapes: Array) -> Landmarks:
    mean, expression = frontal(markup, neutral, shapes)
    # The jaw's points stay evenly spaced, so as it drops they slide further than the skin. Their depth
    # stays the skin's, since a flat cheek leaves it ill-defined.
    moved = np.array([markup.locate(neutral + STRONG * shape) for shape in shapes])
    expression[..., :2] = (moved - mean)[..., :2] / STRONG
    variation = np.concatenate([frontal(markup, neutral, identity)[1], EXPRESSION_DEVIATION * expression])
    views = [
        [markup.locate(np.c_[neutral @ rotation(yaw, pitch)[:2].T, neutral])[JAW, 2:] for pitch in PITCHES]
        for yaw in YAWS
    ]
    parts: list[Array] = [mean, _modes(mean, variation), expression, np.array(views) - mean[JAW], NOISE]
    return Landmarks(*(part.astype(np.float32) for part in parts))


def _modes(mean: Array, variation: Array) -> Array:
    """The modes that stand highest above the noise. Size and place are left to the pose."""

    def whitened(offsets: Array) -> Array:
        return (offsets / NOISE[:, None]).reshape(len(offsets), -1)

    mirrored = variation[:, MIRROR] * (-1, 1, 1)
    rows = whitened(np.concatenate([variation + mirrored, ASYMMETRY * (variation - mirrored)]) / 2)
    similarity = whitened(np.array([mean, *(np.broadcast_to(axis, mean.shape) for axis in np.eye(3))]))
    rows -= rows @ np.linalg.pinv(similarity) @ similarity
    variances, directions = principal_axes(rows.T @ rows)
    return (np.sqrt(variances[:MODES, None]) * directions[:MODES]).reshape(MODES, -1, 3) * NOISE[:, None]
