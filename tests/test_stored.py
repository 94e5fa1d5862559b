"""Files written by a release must open, whole, in every later one. Never regenerate those in stored/."""

from pathlib import Path

import numpy as np
import pytest

import tracker
from tracker.fit.fitter import Fitter
from tracker.warp.software import SoftwareWarper

STORED = Path(__file__).with_name("stored")
MODELS = {"cascade": ("format-1-cascade.model", "image"), "classic": ("format-1.model", "classic_image")}


@pytest.fixture(scope="module")
def golden():
    """What the release that wrote format 1 computed with its models."""
    with np.load(STORED / "format-1-results.npz") as results:
        return dict(results)


@pytest.fixture
def fitter(golden):
    fitter = Fitter(tracker.load_model(STORED / "format-1-cascade.model"), SoftwareWarper())
    fitter.state.points[:] = golden["start"]
    fitter.state.look(golden["image"])
    return fitter


@pytest.mark.parametrize("number", range(4))
def test_each_format_1_stage_gives_its_old_features_and_points(fitter, golden, number):
    fitter.state.points[:] = golden[f"before_{number}"]
    step = fitter.steps[number]
    step()
    features, expected = step.sampler.features, golden[f"features_{number}"]
    if number == 3:
        features = features.reshape(64, -1)[:, :11].ravel()
    # Squared, because a root magnifies rounding near zero.
    np.testing.assert_allclose(features**2, expected**2, atol=2e-4)
    np.testing.assert_allclose(fitter.state.points, golden[f"after_{number}"], atol=0.005)


def test_a_format_1_detector_and_verifier_give_their_old_scores(fitter, golden):
    fitter.state.points[:] = golden["after_3"]
    assert fitter.criterion() == pytest.approx(golden["score"], abs=0.005)
    best = fitter.propose(golden["image"], -2.5, thorough=True)[:5]
    found = [(each.score, each.centre.real, each.centre.imag, each.radius) for each in best]
    np.testing.assert_allclose(found, golden["proposals"], atol=0.01)


@pytest.mark.parametrize("name", MODELS)
def test_a_format_1_model_finds_and_tracks_its_old_points(golden, name):
    follower, image = tracker.Tracker(model=STORED / MODELS[name][0]), golden[MODELS[name][1]]
    (kite,) = follower.find(image)
    np.testing.assert_allclose(kite.points, golden[f"{name}_found"], atol=0.05)
    np.testing.assert_allclose(kite.pose[:3], golden[f"{name}_angles"], atol=0.1)
    tracked = [follower.step(np.roll(image, (n, n * n), (0, 1)))[0].points for n in range(6)]
    np.testing.assert_allclose(tracked, golden[f"{name}_tracked"], atol=0.05)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "npz"])
def test_a_format_1_recording_keeps_its_values(suffix):
    rows = tracker.read_recording(STORED / f"format-1.{suffix}")
    assert rows["success"].tolist() == [True, False]
    assert rows["points"].shape == (2, 68, 2)
    np.testing.assert_allclose(rows["points"][0, :2, 0], [205.866, 207.546], atol=1e-3)
    np.testing.assert_allclose(rows["position"][0], [-0.16, 17.93, 344.77], atol=1e-2)
    assert np.isfinite(rows["points3d"][0]).all()
    assert np.isfinite(rows["smile"][0])
