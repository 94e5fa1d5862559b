"""From one person's fits to their faces."""

from typing import NamedTuple

import numpy as np

from tracker.arrays import Array, Points
from tracker.compiled.handle import Handle, bind
from tracker.compiled.jit import dual, routine
from tracker.compiled.memory import packed, zeros
from tracker.face.blendshapes import ActionUnits, Blendshapes
from tracker.face.camera import Camera
from tracker.face.expression import GAZE, LIP_GAP, PUPILS, VALUES, ExpressionMemory, read_expression
from tracker.face.face import Expression, Face, Gaze, Pose, gaze_angles
from tracker.face.gaze import place_eyes
from tracker.face.pose import ABSENT, PoseEstimator, head_pose
from tracker.face.pose_fit import fit_pose, from_sight
from tracker.face.rotation import euler_angles
from tracker.fit.result import Fit, confidence, visibility
from tracker.model.face_heads import bundled_heads
from tracker.model.ibug import is_ibug
from tracker.model.model import Model

dual(euler_angles)
dual(gaze_angles)


class Subject:
    """One id, its lens, and its resting face, which learns from every frame."""

    def __init__(self, id: int, camera: Camera) -> None:
        self.id, self.camera, self.expression = id, camera, ExpressionMemory()


class _Results(NamedTuple):
    visibility: Array
    values: Array
    pupils: Points
    found: Array
    points3d: Array
    mean: Points
    """The shape in whose axes the heads speak."""


@routine
def _measure(
    results: Handle,
    head: Handle,
    memory: Handle,
    points: Points,
    score: float,
    grades: Array,
    heads: Array,
    seconds: float,
    smoothing: float,
    size: tuple[int, int],
    lens: tuple[float, float, float, float],
    known: bool,
) -> tuple[float, tuple[float, ...], tuple[float, ...], tuple[float, ...]]:
    """Fill `results`, less what the model lacks. Returns confidence, expression, gaze and angles."""
    seen, values, pupils, found, points3d, mean = results.value
    expression, direction, angles = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, False), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    visibility(grades, points, size[0], size[1], seen)
    if len(heads):
        expression = read_expression(memory, heads, seconds, smoothing, values)
        direction = place_eyes(points, mean, values[PUPILS:GAZE], values[GAZE:VALUES], pupils)
    if len(points3d):
        fit_pose(head, points, seen, values[: LIP_GAP if len(heads) else 0], lens, known, found, points3d)
        angles, direction = euler_angles(found), from_sight(head, *direction)
    return confidence(score, grades), expression, gaze_angles(*direction), angles


class Measurer:
    """Makes each `Face` of one model, in one compiled call. One to a thread."""

    def __init__(self, model: Model) -> None:
        count, head, memory = model.scheme.count, head_pose(model), ExpressionMemory()
        graded = model.verifier is not None and len(model.verifier.outputs) > 1
        results = _Results(
            zeros(count if graded else 0),
            zeros(memory.size),
            zeros((2, 2)),
            zeros((4, 3), np.float64),
            zeros((count if head else 0, 3)),
            packed(bundled_heads().mean if is_ibug(model.scheme) else model.shape.mean),
        )
        self._visibility, self._points3d = (
            results.visibility if graded else None,
            results.points3d if head else None,
        )
        self._shapes, self._units, self._pupils = (
            results.values[:LIP_GAP],
            results.values[VALUES:],
            results.pupils,
        )
        self._rotation, self._position = results.found[:3], results.found[3]
        head = head or PoseEstimator(np.zeros((0, 3)), np.zeros((0, 0, 3)), np.zeros(0))
        examples = memory.handle, results.pupils, 0.0, ABSENT, ABSENT, 0.0, 0.0, (0, 0), (0.0,) * 4, False
        self._measure = bind(_measure, Handle(results), head.handle, then=examples)

    def __call__(
        self,
        subject: Subject,
        points: Points,
        fit: Fit,
        heads: Array | None,
        seconds: float,
        size: tuple[int, int],
        smoothing: float,
    ) -> Face:
        """The face at `points`, which are those of `fit` once smoothed, in a frame of that `size`."""
        camera, outputs = subject.camera, ABSENT if heads is None else heads
        lens = camera.intrinsics(size)
        sure, expression, gaze, angles = self._measure(
            subject.expression.handle,
            points,
            fit.score,
            fit.grades,
            outputs,
            seconds,
            smoothing,
            size,
            lens,
            camera.known,
        )
        face = Face(points, subject.id, sure, seconds, size, camera)
        if self._visibility is not None:
            face.visibility = self._visibility.copy()
        if self._points3d is not None:
            yaw, pitch, roll = angles
            face.pose = Pose(yaw, pitch, roll, self._position.copy(), self._rotation.copy())
            face.points3d = self._points3d.copy()
        if heads is not None:
            face.blendshapes, face.action_units = (
                Blendshapes(self._shapes.copy()),
                ActionUnits(self._units.copy()),
            )
            face.expression, face.pupils = Expression(*expression), self._pupils.copy()
            face.gaze = Gaze(*gaze)
        return face
