"""Adapting a model to a few new examples without its own training data.

What it knew is kept by replay and distillation: beside the new examples, each stage sees objects that the
model's appearance modes synthesise, and is asked to treat them as it did before.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from tracker.arrays import Array
from tracker.data.crops import Photo, to_grey
from tracker.errors import TrackerError
from tracker.model.appearance import AppearanceModel
from tracker.model.detector import Detector
from tracker.model.model import Model
from tracker.model.stage import CascadeStage, Head, Regressor
from tracker.training.augment.backgrounds import random_patch
from tracker.training.config.schema import Config
from tracker.training.learners.cascade import StageSamples, collect, learn_stage, log_losses
from tracker.training.learners.detector import learn_detector
from tracker.training.learners.verifier import learn_verifier
from tracker.training.optimiser import OptimiserSettings
from tracker.training.sampler import Source, TrainingSet
from tracker.training.workspace import Workspace
from tracker.warp.software import SoftwareWarper

_REPLAYED, _MAX_DETECTION = 600, 20_000
_RADIUS, _SIDE = 44, 240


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


def check_base(base: Model, count: int) -> None:
    if base.search != "cascade" or base.verifier is None or base.detector is None:
        raise TrackerError("only a model with `search: cascade` can be a base: train the papers' models anew")
    if count != base.scheme.count:
        raise TrackerError(
            f"the examples have {count} points and the base has {base.scheme.count}: remove `base`"
        )


def fine_tune(
    base: Model, config: Config, new: TrainingSet, validation: TrainingSet | None, workspace: Workspace
) -> Model:
    assert base.detector is not None and base.verifier is not None and config.samples is not None
    detector, verifier, count = base.detector, base.verifier, config.samples
    rng = workspace.rng("replay")
    photos = [_replayed(base.appearance, new.backgrounds, rng) for _ in range(_REPLAYED)]
    replay = Source(photos, np.array([photo.points for photo in photos]), config.retain, 1.0)
    old = replace(new, sources=[replay._replace(weight=1)])
    anchored = OptimiserSettings(4, rate=1e-3, decay=5, anchored=True)
    settings = OptimiserSettings(
        config.epochs / 2, 3e-3 - 2e-3 * config.retain, 5 * config.retain, anchored=True
    )
    settings = settings if config.dropout is None else settings._replace(dropout=config.dropout)
    stages: list[CascadeStage] = []

    def learn(regressor: Regressor, rng: Generator) -> CascadeStage:
        samples = collect(new, stages, regressor, count, rng)
        if config.retain:
            known = collect(old, stages, regressor, int(config.retain * count), rng, distil=True)
            samples = StageSamples(*map(np.concatenate, zip(samples, known, strict=True)))
        stage = learn_stage(regressor, new, samples, settings, rng)
        log_losses([*stages, stage], samples, new, validation)
        return stage

    for number, stage in enumerate(base.cascade):
        stages.append(workspace.checkpoint(f"stage {number}", CascadeStage, partial(learn, stage.regressor)))
    both = replace(new, sources=[*new.sources, replay] if config.retain else new.sources)
    count = min(count // 2, _MAX_DETECTION)
    detector = workspace.checkpoint(
        "detector", Detector, partial(learn_detector, detector, both, count, anchored)
    )
    verifier = workspace.checkpoint(
        "verifier", Head, partial(learn_verifier, verifier, both, stages, detector, count, anchored)
    )
    return replace(
        base,
        config=config.stored(),
        stages=tuple(stages),
        detector=detector,
        verifier=verifier,
        provenance=config.provenance(base.provenance),
    )
