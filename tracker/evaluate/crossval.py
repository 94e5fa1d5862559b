"""Cross-validating a config: train on some examples, and fit the others."""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, redirect_stderr
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from tracker.data.example import Example
from tracker.data.examples import load_examples
from tracker.data.splits import people_in, split, with_people
from tracker.errors import TrackerError
from tracker.evaluate.score import Trial, score
from tracker.geometry import align, point_to_point, radius
from tracker.jobs.workers import run_on_processes
from tracker.model.scheme import Contour, Scheme
from tracker.training.config.defaults import MIN_EXAMPLES, choose_scheme
from tracker.training.config.protocol import Protocol
from tracker.training.config.schema import Config
from tracker.training.trainer import train_model


def most_frontal(examples: Sequence[Example], scheme: Scheme, count: int) -> list[Example]:
    """The `count` examples whose shapes are nearest to their own mirror images."""
    if not scheme.mirror:
        raise TrackerError("evaluate.frontal needs symmetric landmarks: remove it, or give the mirror pairs")
    shapes = np.stack([example.points for example in examples])
    mirrored = align(scheme.mirrored(shapes), shapes)
    asymmetry = point_to_point(mirrored, shapes) / radius(shapes)
    return [examples[index] for index in np.sort(np.argsort(asymmetry, kind="stable")[:count])]


def partitions(
    examples: Sequence[Example], protocol: Protocol, rng: np.random.Generator
) -> list[tuple[list[Example], list[Example]]]:
    """Each fold's examples to train on and to test. Each person's examples stay together."""
    people = people_in(examples)
    if protocol.splits:
        tested = max(round(protocol.test_share * len(people)), 1)
        groups = [rng.permutation(len(people))[:tested] for _ in range(protocol.splits)]
    elif protocol.folds == "leave-one-out":
        groups = list(np.arange(len(people))[:, None])
    elif protocol.folds > len(people):
        raise TrackerError(
            f"{len(people)} photos or people cannot make {protocol.folds} folds: ask for fewer"
        )
    else:
        groups = np.array_split(rng.permutation(len(people)), protocol.folds)
    folds = [split(examples, [people[index] for index in group]) for group in groups]
    if min(len(training) for training, _ in folds) < MIN_EXAMPLES:
        raise TrackerError(f"a fold would train on fewer than {MIN_EXAMPLES} examples: label more photos")
    return folds


@contextmanager
def quietly() -> Iterator[None]:
    """Without the trainer's messages and progress bars, which every fold would repeat."""
    logging.disable(logging.INFO)
    try:
        with redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)


@dataclass(frozen=True, eq=False)
class Fold:
    config: Config
    contours: tuple[Contour, ...]
    training: list[Example]
    test: list[Example]
    warper: str

    def __call__(self) -> list[Trial]:
        start = self.config.evaluate.start
        with quietly(), threadpool_limits(1):
            model = train_model(self.config, self.training, self.contours, detection=start == "detector")
            return score(model, self.test, start, self.warper)


def plan(config: Config, warper: str = "software") -> tuple[list[Fold], Scheme]:
    """The folds that `config.evaluate` asks for, and their examples' scheme."""
    if not config.data:
        raise TrackerError("the config names no examples: add `data: FOLDER`, or pass --data")
    examples, contours = load_examples(config.data, skip_bad=config.skip_bad)
    examples = with_people(examples, config.person)
    scheme = choose_scheme(config, np.stack([example.points for example in examples]), contours)
    if config.evaluate.frontal:
        examples = most_frontal(examples, scheme, config.evaluate.frontal)
    parts = partitions(examples, config.evaluate, np.random.default_rng(config.seed))
    return [Fold(config, scheme.contours, training, test, warper) for training, test in parts], scheme


def cross_validate(folds: Sequence[Fold], jobs: int) -> list[Trial]:
    """Every fold's trials, in the folds' order, from `jobs` processes."""
    results = {}
    with closing(run_on_processes(folds, jobs)) as outcomes:
        for fold, outcome in tqdm(
            outcomes, "Cross-validating", len(folds), unit="fold", leave=False, disable=None
        ):
            if isinstance(outcome, Exception):
                raise outcome
            results[fold] = outcome
    return [trial for fold in folds for trial in results[fold]]
