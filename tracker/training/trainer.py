"""Training, from a config to a model."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from tracker.arrays import Array
from tracker.data.examples import Example, load_examples
from tracker.errors import TrackerError
from tracker.model.classic import PixelStage, ProfileStage
from tracker.model.file import load_model
from tracker.model.model import SCORE, Model
from tracker.model.schedule import Schedule
from tracker.model.scheme import Contour
from tracker.model.stage import CascadeStage, Head
from tracker.training.config.defaults import check_count, choose_scheme, completed, summary
from tracker.training.config.schema import Config, StageConfig, load_config, parse_config
from tracker.training.fine_tune import fine_tune
from tracker.training.holdout import report, split
from tracker.training.learners.appearance import learn_appearance
from tracker.training.learners.cascade import blank_regressor, learn_cascade
from tracker.training.learners.classic import learn_classic_stages
from tracker.training.learners.detector import blank_detector, learn_detector
from tracker.training.learners.shape import learn_shape_model
from tracker.training.learners.shape3d import learn_shape3d
from tracker.training.learners.verifier import learn_verifier
from tracker.training.optimiser import OptimiserSettings
from tracker.training.sampler import TrainingSet
from tracker.training.sources import load_extras, make_training_set

log = logging.getLogger(__name__)

_VERIFIER = StageConfig(size=64, hidden=64)


class _Whole(NamedTuple):
    """An example in colour and at its own size, decoded only while it is needed."""

    example: Example
    points: Array

    @property
    def image(self) -> Array:
        return self.example.read()


@contextmanager
def _timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    log.info("%s: %.0f s", name, time.perf_counter() - start)


def _base(config: Config) -> Model:
    return load_model(None if str(config.base).lower() == "default" else config.base)


def _with_detection(model: Model, config: Config, training_set: TrainingSet, rng: Generator) -> Model:
    assert config.samples is not None
    count, optimiser = config.samples // 3, OptimiserSettings(4, dropout=0.15)
    with _timed("Detector"):
        detector = learn_detector(blank_detector(training_set, rng), training_set, count, optimiser, rng)
    with _timed("Fit criterion"):
        blank = blank_regressor(_VERIFIER, training_set, np.array(config.anchors, np.int32), rng, scorer=True)
        verifier = learn_verifier(
            Head(blank, (SCORE,)), training_set, model.cascade, detector, count, optimiser, rng
        )
    return replace(model, detector=detector, verifier=verifier)


def train_model(
    config: Config, examples: Sequence[Example], contours: tuple[Contour, ...] = (), *, detection: bool = True
) -> Model:
    """Learn from all of `examples`. Without `detection`, the model fits only from given starts."""
    check_count(len(examples))
    rng, shapes = np.random.default_rng(config.seed), np.array([example.points for example in examples])
    if config.base is not None:
        with _timed("Fine-tuning"), threadpool_limits(1):
            return fine_tune(_base(config), config, examples, rng)
    scheme = choose_scheme(config, shapes, contours)
    config = completed(config, shapes, scheme)
    log.info(summary(config, scheme))

    with _timed("Shape and appearance"):
        shape = learn_shape_model(shapes, config.shape_modes, rng)
        extras = load_extras(config, shapes, shape.mean)
        wholes = [_Whole(example, example.points) for example in examples]
        appearance = learn_appearance(wholes, shape, scheme, config.appearance, rng)
    schedule = Schedule(config.track_from, restarts=Schedule.restarts if config.search == "cascade" else 0)
    classic: tuple[PixelStage | ProfileStage, ...] = ()

    def assembled(*cascade: CascadeStage) -> Model:
        parts = scheme, shape, appearance, config.search, (*cascade, *classic), schedule
        return Model(config.stored(), *parts, provenance=config.provenance())

    if config.search != "cascade":
        with _timed("Pixel and profile stages"):
            classic = learn_classic_stages(
                config.search, config.pixels, config.profiles, wholes, appearance, scheme, rng
            )
        if not detection:
            return assembled()

    # The work is spread over threads here, and BLAS's own would fight them.
    with threadpool_limits(1):
        with _timed("Pictures"):
            training_set = make_training_set(config, examples, extras, scheme, shape.mean, rng)
        with _timed("Stages"):
            model = assembled(*learn_cascade(config, training_set, rng))
        if not detection:
            return model
        shape3d = learn_shape3d(np.array([example.points for example in chain(examples, *extras)]), scheme)
        return _with_detection(replace(model, shape3d=shape3d), config, training_set, rng)


def train(
    config: str | PathLike[str] | Mapping[str, Any] | Config, data: str | PathLike[str] | None = None
) -> Model:
    """Train from a YAML file, or from its keys. `data` replaces the config's examples."""
    if isinstance(config, Mapping):
        config = parse_config(config, Path())
    elif not isinstance(config, Config):
        config = load_config(Path(config))
    if data is not None:
        config = config.model_copy(update={"data": [Path(data)]})
    if not config.data:
        raise TrackerError("the config names no examples: add `data: FOLDER`, or pass --data")
    examples, contours = load_examples(config.data, skip_bad=config.skip_bad)
    check_count(len(examples))
    kept, held = split(examples, config.holdout, np.random.default_rng(config.seed))
    log.info("Examples: %d to learn from, and %d held out", len(kept), len(held))
    model = train_model(config, kept, contours)
    if held:
        log.info(report(model, held, _base(config) if config.base else None))
    return model
