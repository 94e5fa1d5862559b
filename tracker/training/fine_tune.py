"""Adapting a model to a few new examples without its own training data.

What it knew is kept by rehearsal: beside the new examples, each stage sees objects that the model's
appearance modes synthesise, and is asked to treat them as it did before.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from tracker.arrays import Array
from tracker.data.crops import Photo, to_grey
from tracker.data.examples import Example
from tracker.errors import TrackerError
from tracker.model.appearance import AppearanceModel
from tracker.model.model import Model
from tracker.training.augment.backgrounds import random_patch
from tracker.training.config.schema import Config
from tracker.training.learners.cascade import Stage, StageSamples, collect, learn_update
from tracker.training.learners.detector import learn_detector
from tracker.training.learners.verifier import learn_verifier
from tracker.training.optimiser import OptimiserSettings
from tracker.training.sampler import TrainingSet, make_pictures
from tracker.training.sources import make_training_set
from tracker.warp.software import SoftwareWarper

_SAMPLES, _REPLAYED = 10_000, 600
_RADIUS, _SIDE = 44, 240
_SETTINGS = OptimiserSettings(4, rate=1e-3, decay=5, anchored=True)


def _replayed(appearance: AppearanceModel, backgrounds: Sequence[Array], rng: Generator) -> Photo:
    """A random instance of the model, roughened with the fine detail that its few modes leave out."""
    shape, texture = (
        1.1 * rng.standard_normal(len(part.deviations)) * part.deviations
        for part in (appearance.shape, appearance.texture)
    )
    points, image = appearance.instance(shape, texture)
    points = (points * _RADIUS + _SIDE / 2).astype(np.float32)
    backdrop, detail = (random_patch(backgrounds, _SIDE, rng) for _ in range(2))
    drawn = SoftwareWarper().synthesise(
        to_grey(image), appearance.frame, appearance.vertices(points), backdrop
    )
    sharp = cv2.addWeighted(drawn, 2.0, cv2.GaussianBlur(drawn, (0, 0), 1.5), -1.0, 0)
    grain = rng.uniform(0, 0.5) * (detail.astype(np.float32) - cv2.GaussianBlur(detail, (0, 0), 4))
    return Photo(np.clip(sharp + grain, 0, 255).astype(np.uint8), points)


def fine_tune(base: Model, config: Config, examples: Sequence[Example], rng: Generator) -> Model:
    if base.search != "cascade" or base.verifier is None or base.detector is None:
        raise TrackerError("only a model with `search: cascade` can be a base: train the papers' models anew")
    if (count := len(examples[0].points)) != base.scheme.count:
        raise TrackerError(
            f"the examples have {count} points and the base has {base.scheme.count}: remove `base`"
        )
    samples, strength = (
        config.samples or _SAMPLES,
        0.5 if config.augmentation is None else config.augmentation,
    )
    config = config.model_copy(update={"samples": samples, "augmentation": strength})
    new = make_training_set(config, examples, [[] for _ in config.extra], base.scheme, base.shape.mean, rng)
    photos = [_replayed(base.appearance, new.backgrounds, rng) for _ in range(_REPLAYED)]
    old = replace(
        new, pictures=make_pictures(photos, new.backgrounds, base.scheme, 1, len(new.pictures), rng)
    )

    stages: list[Stage] = []
    for stage in base.cascade:
        fresh = collect(new, stages, stage, base.schedule.track_from, samples, rng)
        known = collect(old, stages, stage, base.schedule.track_from, samples, rng, distil=True)
        collected = StageSamples(*map(np.concatenate, zip(fresh, known, strict=True)))
        stages.append(Stage(learn_update(stage.regressor, new, collected, _SETTINGS, rng)))

    pictures = [picture for pair in zip(new.pictures, old.pictures, strict=True) for picture in pair]
    both = TrainingSet(pictures, new.backgrounds, base.scheme, base.shape.mean)
    detector = learn_detector(base.detector, both, samples // 2, _SETTINGS, rng)
    verifier = learn_verifier(base.verifier, both, stages, detector, samples // 2, _SETTINGS, rng)
    return replace(
        base,
        config=config.stored(),
        stages=tuple(stages),
        detector=detector,
        verifier=verifier,
        provenance=config.provenance(base.provenance),
    )
