"""Keeping examples out of training, to tell how the model does on pictures that it has not seen."""

from collections.abc import Sequence

import numpy as np

from tracker.data.example import Example
from tracker.data.splits import people_in
from tracker.fit.fitter import Fitter
from tracker.geometry import align, point_to_point
from tracker.model.model import Model
from tracker.training.config.defaults import MIN_EXAMPLES
from tracker.warp.software import SoftwareWarper

_MAX_HELD_OUT = 500


def choose_held_out(examples: Sequence[Example], share: float, rng: np.random.Generator) -> list[str]:
    """The people whose examples are kept out of training."""
    people = people_in(examples)
    count = max(min(int(np.ceil(share * len(people))), _MAX_HELD_OUT, len(people) - MIN_EXAMPLES), 0)
    return [people[index] for index in rng.permutation(len(people))[:count]]


def report(model: Model, held: Sequence[Example], base: Model | None = None) -> str:
    """The mean point error from the mean shape in the true pose, beside that start's own and the base's."""
    fitters = [Fitter(one, SoftwareWarper()) for one in (model, base) if one]
    errors = []
    for example in held:
        image, start = example.read(), align(model.shape.mean, example.points)
        shapes = np.array([start, *(fitter.fit(image, start)[0] for fitter in fitters)])
        errors.append(point_to_point(shapes, example.points, example.known))
    mean, fitted, *before = np.mean(errors, axis=0)
    others = f"the mean shape at its best: {mean:.2f} px" + "".join(f"; the base: {e:.2f} px" for e in before)
    return f"Mean point error on {len(held)} held-out examples: {fitted:.2f} px ({others})"
