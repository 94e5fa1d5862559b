from pathlib import Path

import numpy as np
import pytest

from tracker.data.example import Example
from tracker.errors import TrackerError
from tracker.evaluate.crossval import most_frontal, partitions
from tracker.evaluate.score import Trial, summarise, tabulate
from tracker.model.scheme import Scheme
from tracker.training.config.protocol import Protocol

KITE = np.array([[-10, 0], [10, 0], [0, 20], [0, -5]], np.float32)
PAIRS = [Example(Path(f"{index // 2}.png"), KITE, str(index), (9, 9)) for index in range(20)]


def folds(examples=PAIRS, **protocol):
    return partitions(examples, Protocol(**protocol), np.random.default_rng(0))


@pytest.mark.parametrize(("kind", "count"), [(3, 3), ("leave-one-out", 10)])
def test_folds_test_each_example_once_and_never_a_photo_that_they_trained_on(kind, count):
    parts = folds(folds=kind)
    assert len(parts) == count
    assert sorted(int(example.name) for _, test in parts for example in test) == list(range(20))
    for training, test in parts:
        assert len(training) + len(test) == 20
        assert not {example.image for example in training} & {example.image for example in test}


def test_random_splits_differ_and_repeat():
    parts = folds(splits=4, test_share=0.3)
    assert [(len(training), len(test)) for training, test in parts] == [(14, 6)] * 4
    assert len({tuple(test) for _, test in parts}) > 1
    assert parts == folds(splits=4, test_share=0.3)


def test_too_few_photos_are_refused():
    with pytest.raises(TrackerError, match="10 photos or people cannot make 11 folds"):
        folds(folds=11)
    with pytest.raises(TrackerError, match="fewer than 3"):
        folds(PAIRS[:4], folds=2)


def test_the_most_frontal_examples_are_the_most_symmetric():
    noses = np.zeros((4, 4, 2), np.float32)
    noses[:, 2, 0] = [6, -1, -8, 2]
    examples = [Example(Path(), KITE + nose, str(index), (9, 9)) for index, nose in enumerate(noses)]
    assert [each.name for each in most_frontal(examples, Scheme(4, mirror=(1, 0, 2, 3)), 2)] == ["1", "3"]


def test_a_miss_counts_against_found_and_is_listed_first():
    figures = summarise(
        [Trial(PAIRS[0], KITE, 2.0, 1.0), Trial(PAIRS[1], KITE, 4.0, 1.0), Trial(PAIRS[2], None)]
    )
    assert (figures["found"], figures["point_to_point"]) == (pytest.approx(200 / 3), 3)
    assert [each["name"] for each in figures["worst"]] == ["2", "1", "0"]
    assert tabulate(summarise([Trial(PAIRS[0], None)])) == "1 fits of 1 examples, 0.0% found"
