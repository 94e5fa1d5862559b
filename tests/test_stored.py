"""Files written by a release must open, whole, in every later one. Never regenerate those in stored/."""

from pathlib import Path

import numpy as np
import pytest
from kites import draw_kite

import tracker

STORED = Path(__file__).with_name("stored")


def test_a_format_1_model_with_every_kind_of_stage_still_finds_its_object():
    model = tracker.load_model(STORED / "format-1.model")
    assert len({type(stage) for stage in model.stages}) == 4
    image, truth = draw_kite(np.random.default_rng(1))
    (kite,) = tracker.Tracker(model=model).find(image)
    assert np.linalg.norm(kite.points - truth, axis=1).mean() < 2.5
    assert kite.pose is not None


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "npz"])
def test_a_format_1_recording_keeps_its_values(suffix):
    rows = tracker.read_recording(STORED / f"format-1.{suffix}")
    assert rows["success"].tolist() == [True, False]
    assert rows["points"].shape == (2, 68, 2)
    np.testing.assert_allclose(rows["points"][0, :2, 0], [205.866, 207.546], atol=1e-3)
    np.testing.assert_allclose(rows["position"][0], [-0.16, 17.93, 344.77], atol=1e-2)
    assert np.isfinite(rows["points3d"][0]).all()
    assert np.isfinite(rows["smile"][0])
