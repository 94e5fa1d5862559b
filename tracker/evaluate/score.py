"""Fitting labelled examples with a model, and summing up the errors."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tracker.arrays import Array
from tracker.data.example import Example
from tracker.errors import TrackerError
from tracker.evaluate.measures import point_to_curve
from tracker.evaluate.starts import displaced, from_eyes
from tracker.fit.fitter import Fitter
from tracker.geometry import point_to_point, radius
from tracker.model.model import Model
from tracker.track.tracker import Tracker
from tracker.training.config.protocol import Start
from tracker.warp.warper import make_warper

MATCH = 1.0
"""A detected object whose points average more than this many radii from the labels is another one."""
WORST = 12


class Trial(NamedTuple):
    """One fit of an example, with its errors in pixels. Where the detector missed, `points` is None and
    the errors are infinite. `initial` is the start's point-to-point error, and NaN for the detector."""

    example: Example
    points: Array | None
    point_to_point: float = np.inf
    point_to_curve: float = np.inf
    initial: float = np.nan

    @property
    def relative(self) -> float:
        """The point-to-point error in % of the true shape's radius."""
        return 100 * self.point_to_point / float(radius(self.example.points))


def check_points(model: Model, example: Example) -> None:
    if len(example.points) != model.scheme.count:
        raise TrackerError(
            f"the model has {model.scheme.count} points and the labels have {len(example.points)}: "
            "use examples of the model's scheme"
        )


def score(model: Model, examples: Iterable[Example], start: Start, warper: str = "software") -> list[Trial]:
    """Fit each example from the detector, from each displaced mean shape, or from its eyes."""
    shared = make_warper(warper)
    fitter, mean = Fitter(model, shared), model.shape.mean
    finder = Tracker(model=model, warper=shared) if start == "detector" else None

    def trial(example: Example, points: Array, initial: float = np.nan) -> Trial:
        truth, known = example.points, example.known
        errors = point_to_point(points, truth, known), point_to_curve(points, truth, model.scheme, known)
        return Trial(example, points.copy(), float(errors[0]), float(errors[1]), initial)

    trials = []
    for example in examples:
        check_points(model, example)
        image, truth = example.read(), example.points
        if finder:
            near = (
                each
                for face in finder.find(image)
                if (each := trial(example, face.points)).relative < 100 * MATCH
            )
            trials.append(min(near, key=lambda each: each.point_to_point, default=Trial(example, None)))
        else:
            for points in (
                displaced(mean, truth) if start == "displaced" else [from_eyes(mean, truth, model.scheme)]
            ):
                initial = float(point_to_point(points, truth, example.known))
                trials.append(trial(example, fitter.fit(image, points)[0], initial))
    return trials


def worst(trials: Sequence[Trial]) -> list[Trial]:
    """The worst trial of each of the examples that were fitted worst, misses first."""
    by_example = {each.example.name: each for each in sorted(trials, key=lambda each: each.relative)}
    return sorted(by_example.values(), key=lambda each: -each.relative)[:WORST]


def summarise(trials: Sequence[Trial]) -> dict[str, Any]:
    """The figures of `tracker evaluate --json`. Errors are over the fits that were found, or None."""
    found = [each for each in trials if each.points is not None]
    figures: dict[str, Any] = {
        "examples": len({each.example.name for each in trials}),
        "fits": len(trials),
        "found": 100 * len(found) / len(trials),
    }
    for name in ("point_to_point", "point_to_curve", "relative", "initial"):
        values = [value for each in found if np.isfinite(value := getattr(each, name))]
        for suffix, statistic in ("", np.mean), ("_std", np.std), ("_median", np.median):
            figures[name + suffix] = float(statistic(values)) if values else None
    figures["worst"] = [
        {"name": each.example.name, "point_to_point": None if each.points is None else each.point_to_point}
        for each in worst(trials)
    ]
    return figures


def tabulate(figures: dict[str, Any]) -> str:
    """The result of `summarise`, for people."""
    rows = {
        "initial": "Start, point to point (px)",
        "point_to_point": "Point to point (px)",
        "point_to_curve": "Point to curve (px)",
        "relative": "Point to point (% of radius)",
    }
    lines = [f"{figures['fits']} fits of {figures['examples']} examples, {figures['found']:.1f}% found"]
    if figures["found"]:
        lines.append(f"{'':30}{'Mean':>8}{'Std':>8}{'Median':>8}")
    for name, title in rows.items():
        if figures[name] is not None:
            lines.append(
                f"{title:30}" + "".join(f"{figures[name + end]:8.2f}" for end in ("", "_std", "_median"))
            )
    return "\n".join(lines)
