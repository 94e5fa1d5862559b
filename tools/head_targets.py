"""What the face's heads learn from each picture: exact values on renderings, the teacher's on photos."""

from collections.abc import Sequence

import numpy as np

from tools.geometry import rotation
from tracker.arrays import Array, Points
from tracker.face.blendshapes import NAMES, SHAPE_PARTS, TWINS, UPPER_FACE, indices
from tracker.geometry import as_complex, similarity
from tracker.model.face_heads import PARTS
from tracker.model.scheme import Scheme
from tracker.training.augment.pipeline import Picture

_RAISED_BROWS, _BROW_SHARE = ("browInnerUp", "browOuterUp"), 0.45
"""The teacher takes high brows for raised ones, so only this share of its reading counts."""
# How far each of the teacher's shapes is believed, and the percentiles of its values over the photos that
# stand for rest and for a full expression. It reads a resting face as anything but 0, and never reaches 1.
_BELIEF = (
    (3.0, 58, 99.6, ("eyeBlink",)),
    (1.0, 35, 99.9, ("mouthSmile", "mouthUpperUp", "jawOpen")),
    (2.4, 35, 99.9, ("eyeLookIn", "eyeLookOut")),
    (1.5, 40, 99.9, _RAISED_BROWS),
    (0.8, 70, 99.9, ("mouthPucker",)),
    (0.15, 65, 100, ("eyeLookDown", "eyeLookUp", "eyeSquint", "eyeWide", "browDown", "mouthLowerDown")),
    (
        0.15,
        85,
        100,
        ("mouthFunnel", "mouthFrown", "mouthStretch", "mouthPress", "mouthDimple", "mouth", "jaw"),
    ),
    (0.15, 85, 100, ("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper")),
)
_RARE, _RARE_BELIEF = ("cheekPuff", "tongueOut", "jawForward", "mouthClose", "noseSneer"), 0.3
"""The teacher never moves these. Photos seldom show them, so there they are taken to be at rest."""
_MIN_FULL = 0.6
_NOSE_TO_EYES = 50.0
"""In mm, from the line between the eyes' outer corners to the base of the nose, in a frontal view."""
_EYE_CORNERS, _LIP_GAP = 91.0, 25.0


class Targets:
    """`teacher` is (P, 52): its blendshapes over all the photos."""

    def __init__(self, teacher: Array, scheme: Scheme, mean: Points) -> None:
        self._scheme, self._mean = scheme, mean
        self._belief, self._rest, self._full = (
            np.zeros(len(NAMES)),
            np.ones(len(NAMES)),
            np.full(len(NAMES), 2.0),
        )
        self._belief[indices(*_RARE)] = _RARE_BELIEF
        for belief, rest, full, names in _BELIEF:
            for shapes in map(indices, names):
                self._belief[shapes], self._rest[shapes] = belief, np.percentile(teacher[:, shapes], rest)
                self._full[shapes] = max(np.percentile(teacher[:, shapes], full), _MIN_FULL)
        brows = indices(*_RAISED_BROWS)
        self._full[brows] = self._rest[brows] + (self._full - self._rest)[brows] / _BROW_SHARE

    def __call__(self, picture: Picture, fits: Points) -> tuple[dict[str, Array], dict[str, Array]]:
        """For (F, N, 2) fits of one picture: each output's targets and weights, which broadcast to F rows."""
        assert picture.example is not None
        labels, scheme = picture.example.targets, self._scheme
        points, pupils, shapes = picture.example.points, labels["pupils"], labels["blendshapes"]
        rendered = np.isfinite(labels["eye_angles"]).all()
        gaze = np.zeros(3)
        if rendered:
            shapes = shapes.clip(0, 1)
            gaze = -(rotation(*labels["pose"]) @ rotation(*labels["eye_angles"]))[:, 2]
        else:
            shapes = ((np.nan_to_num(shapes) - self._rest) / (self._full - self._rest)).clip(0, 1)
        if picture.flipped:
            points, pupils = scheme.mirrored(points), pupils[::-1] * (-1, 1)
            shapes, gaze = shapes[TWINS], gaze * (-1, 1, 1)

        to_picture = np.linalg.lstsq(np.c_[points, np.ones(len(points))], picture.points)[0]
        poses = similarity(self._mean, fits)[0]
        centres = as_complex(fits[:, 36:48].reshape(-1, 2, 6, 2).mean(2))
        offsets = (as_complex(np.c_[pupils, np.ones(2)] @ to_picture) - centres) / poses
        across = complex(*gaze[:2]) * np.exp(1j * np.angle(similarity(points, picture.points)[0] / poses))

        seen = np.array(
            [np.nan_to_num(picture.visibility[scheme.group(name)], nan=1).mean() for name in PARTS]
        )
        in_view = seen > 0.4
        weights = (1 if rendered else self._belief) * np.where(in_view[SHAPE_PARTS], 1, 0.1)
        looking = in_view[:2] & (shapes[indices("eyeBlinkRight", "eyeBlinkLeft")] < 0.7)
        return {
            "pupils": offsets.view(float),
            "gaze": np.c_[across.real, across.imag, np.full(len(fits), gaze[2])],
            "upper_shapes": shapes[UPPER_FACE],
            "upper_seen": seen[:4],
            "lower_shapes": shapes[~UPPER_FACE],
            "lip_gap": np.array([_lip_gap(points)]),
            "lower_seen": seen[4:],
        }, {
            "pupils": np.where(looking, 1, 0.1).repeat(2),
            "gaze": np.array(rendered * (1 if looking.any() else 0.05)),
            "upper_shapes": weights[UPPER_FACE],
            "lower_shapes": weights[~UPPER_FACE],
            "lip_gap": np.array(1 if in_view[4] else 0.1),
        }


def _lip_gap(points: Points) -> float:
    """Whichever of the face's width and height is less foreshortened gives the scale."""
    shape = as_complex(points)
    down = shape[33] - shape[[36, 45]].mean()
    scale = max(abs(shape[45] - shape[36]) / _EYE_CORNERS, 0.9 * abs(down) / _NOSE_TO_EYES)
    gap = ((shape[65:68].mean() - shape[61:64].mean()) * down.conjugate() / abs(down)).real
    return max(gap / scale - 1, 0) / (_LIP_GAP - 1)


def stacked(parts: Sequence[Array], sizes: Sequence[int], rows: int) -> Array:
    return np.hstack([np.broadcast_to(part, (rows, size)) for part, size in zip(parts, sizes, strict=True)])
