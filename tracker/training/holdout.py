"""Keeping examples out of training, to tell how the model does on pictures that it has not seen."""

from collections.abc import Sequence

import numpy as np

from tracker.data.examples import Example
from tracker.fit.fitter import Fitter
from tracker.geometry import align
from tracker.model.model import Model
from tracker.training.config.defaults import MIN_EXAMPLES
from tracker.warp.software import SoftwareWarper

_MAX_HELD_OUT = 500


def split(
    examples: Sequence[Example], share: float, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and those to hold out. The examples of one photo stay together."""
    photos = list(dict.fromkeys(example.image for example in examples))
    count = max(min(int(np.ceil(share * len(photos))), _MAX_HELD_OUT, len(photos) - MIN_EXAMPLES), 0)
    held = {photos[index] for index in rng.permutation(len(photos))[:count]}
    return [e for e in examples if e.image not in held], [e for e in examples if e.image in held]


def report(model: Model, held: Sequence[Example], base: Model | None = None) -> str:
    """The mean point error from the mean shape in the true pose, beside that start's own and the base's."""
    fitters = [Fitter(one, SoftwareWarper()) for one in (model, base) if one]
    errors = []
    for example in held:
        image, start = example.read(), align(model.shape.mean, example.points)
        shapes = np.array([start, *(fitter.fit(image, start)[0] for fitter in fitters)])
        errors.append(np.linalg.norm(shapes - example.points, axis=-1).mean(-1))
    mean, fitted, *before = np.mean(errors, axis=0)
    others = f"the mean shape at its best: {mean:.2f} px" + "".join(f"; the base: {e:.2f} px" for e in before)
    return f"Mean point error on {len(held)} held-out examples: {fitted:.2f} px ({others})"
