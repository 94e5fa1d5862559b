"""The figures of `tracker evaluate`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tracker.evaluate.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    RED,
    YELLOW,
    Figure,
    as_picture,
    draw_image,
    draw_shape,
    panels,
)
from tracker.evaluate.score import Trial, worst
from tracker.geometry import radius
from tracker.model.scheme import Scheme
from tracker.warp.region import cut


def error_curve(trials: Sequence[Trial]) -> Figure:
    """The share of fits within each error. A miss is within none."""
    figure, (axes,) = panels(1, 1, 6, 4)
    curves = [
        ("point_to_curve", "Point to curve", RED),
        ("point_to_point", "Point to point", BLUE),
        ("initial", "Start", GREY),
    ]
    ends = [1.0]
    for name, label, colour in curves:
        errors = np.sort([error for each in trials if np.isfinite(error := getattr(each, name))])
        if len(errors):
            ends.append(1.2 * np.quantile(errors, 0.98))
            shares = 100 * np.arange(len(errors) + 1) / len(trials)
            axes.step([0, *errors, 1e6], [*shares, shares[-1]], where="post", color=colour, label=label)
            axes.legend(frameon=False, loc="lower right")
    axes.set(xlabel="Mean error (px)", ylabel="Fits within it (%)", xlim=(0, max(ends)), ylim=(0, 101))
    axes.grid(alpha=0.3)
    return figure


def worst_fits(trials: Sequence[Trial], scheme: Scheme) -> Figure:
    chosen = worst(trials)
    figure, grid = panels(-(-len(chosen) // 4), min(len(chosen), 4), 3, 3.2)
    figure.suptitle("The worst fits (yellow), and their labels (green)")
    for axes in grid:
        axes.set_axis_off()
    for axes, trial in zip(grid, chosen, strict=False):
        truth = trial.example.points
        region = cut(trial.example.read(), truth, spacing=float(radius(truth)) / 100, grey=False, room=0.25)
        draw_image(axes, region.image)
        axes.autoscale(False)
        draw_shape(axes, region.locate(truth), scheme, GREEN)
        if trial.points is not None:
            draw_shape(axes, region.locate(trial.points), scheme, YELLOW)
        result = "not found" if trial.points is None else f"{trial.point_to_point:.1f} px"
        as_picture(axes, f"{Path(trial.example.image).name[-28:]}: {result}")
    return figure
