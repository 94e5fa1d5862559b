"""Which examples the trainer sees, and how often."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from kites import draw_kite, write_kites

from tracker import TrackerError
from tracker.data import crop_cache
from tracker.data.crops import Photo, cropped
from tracker.data.examples import load_examples
from tracker.data.splits import people_in, split, with_people
from tracker.model.features import Roi
from tracker.model.schedule import Schedule
from tracker.model.scheme import Scheme
from tracker.training.config.defaults import usual_samples
from tracker.training.config.load import parse_config
from tracker.training.learners.shape import procrustes_mean
from tracker.training.sampler import Source, TrainingSet
from tracker.training.sources import load_extras, make_training_set
from tracker.training.workspace import open_workspace


def write_table(folder, count=6, **columns):
    rng = np.random.default_rng(3)
    images, points = zip(*(draw_kite(rng) for _ in range(count)), strict=True)
    names = [f"kite {number}.png" for number in range(count)]
    for name, image in zip(names, images, strict=True):
        cv2.imwrite(str(folder / name), image)
    np.savez(folder / "table.npz", **{"images": names, "points": points} | columns)
    return folder / "table.npz"


def test_a_table_gives_masks_people_and_targets(tmp_path):
    known = np.arange(66).reshape(6, 11) != 13
    examples, _ = load_examples(
        [write_table(tmp_path, known=known, person=list("aabbcc"), tilt=np.arange(6.0))]
    )
    assert examples[1].known.tolist() == known[1].tolist()
    assert (examples[4].targets["tilt"], examples[4].size) == (4, (320, 240))
    assert people_in(examples) == ["a", "b", "c"]
    assert split(examples, ["b"])[1] == examples[2:4]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"points": np.zeros((5, 11, 2))}, "not a label table"),
        ({"known": np.ones((6, 10))}, "`known` has the shape"),
        ({"points": np.full((6, 11, 2), np.nan)}, "row 0: needs finite points"),
        ({"images": ["nowhere.png"] * 6}, "cannot read nowhere.png"),
        ({"person": np.array([{}] * 6)}, "plain arrays"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, columns, cause):
    with pytest.raises(TrackerError, match=cause):
        load_examples([write_table(tmp_path, **columns)])


def test_a_folder_can_count_as_one_person(tmp_path):
    examples, _ = load_examples([write_kites(tmp_path / name, 3) for name in "ab"])
    assert [len(people_in(with_people(examples, person))) for person in ("photo", "folder")] == [6, 2]


def test_a_crop_cache_gives_each_crop_and_is_remade_only_when_a_photo_changes(tmp_path, monkeypatch):
    examples, _ = load_examples([write_table(tmp_path)])

    def check():
        with open_workspace(tmp_path / "work", 0) as workspace:
            crops = workspace.crops(examples)
            for number in 3, 0, 5:
                expected = cropped(Photo(examples[number].read(), examples[number].points))
                np.testing.assert_array_equal(crops[number].image, expected.image)
                np.testing.assert_array_equal(crops[number].points, expected.points)

    check()
    with monkeypatch.context() as patch:
        patch.delattr(crop_cache, "_crop_all")
        check()
    cv2.imwrite(str(examples[3].image), 255 - examples[3].read())
    check()


def test_every_example_of_a_large_source_takes_its_turn_at_its_sources_weight():
    large, small = (Source(range(count), None, weight, 1) for count, weight in ((30_000, 0.15), (7, 0.85)))
    series = TrainingSet([large, small], [], None, None, None, None, 0)
    drawn = Counter((len(source.photos), index) for source, index in map(series.origin, range(200_000)))
    assert {drawn[30_000, index] for index in range(30_000)} == {1}
    assert drawn[7, 0] == pytest.approx(170_000 / 7, abs=1)


def test_more_examples_always_get_more_samples():
    assert (np.diff([usual_samples(count) for count in (30, 2500, 2600, 30_000, 400_000)]) > 0).all()


def test_extras_and_backgrounds_are_used_and_held_out_people_are_not(tmp_path):
    (tmp_path / "walls").mkdir()
    cv2.imwrite(str(tmp_path / "walls/wall.png"), np.full((40, 50), 77, np.uint8))
    extra = [{"data": write_table(tmp_path, person=list("aabbcc")), "share": 0.5}]
    keys = {"extra": extra, "backgrounds": "walls", "samples": 5000, "augmentation": 0}
    config, (examples, _) = parse_config(keys, tmp_path), load_examples([write_kites(tmp_path / "main", 4)])
    mean = procrustes_mean(shapes := np.array([example.points for example in examples]))
    with open_workspace(None, 0) as workspace:
        extras = load_extras(config, shapes, mean, ["b"])
        series = make_training_set(config, examples, extras, (Scheme(11), mean, Schedule(), Roi()), workspace)
        people = Counter(series.picture(number).example.person for number in range(40))
    assert people == {None: 20, "a": 10, "c": 10}
    assert sum((image == 77).all() for image in series.backgrounds) == 5


@pytest.mark.parametrize(
    "keys", [{"base": "default", "track_from": 1}, {"retain": 0}, {"pixels": {}}, {"deformed": 0.1}], ids=str
)
def test_a_key_that_would_do_nothing_is_refused(keys):
    with pytest.raises(TrackerError, match=f"{list(keys)[-1]} would do nothing"):
        parse_config(keys, Path())
