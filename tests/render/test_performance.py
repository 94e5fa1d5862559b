from pathlib import Path

import numpy as np
import pytest

from tracker import Tracker, load_model
from tracker.face.blendshapes import INDEX
from tracker.render.performance import Performance, script
from tracker.render.raster import rasterise
from tracker.render.synthetic import PERIOD, SyntheticClip


def test_the_rasteriser_blends_colours_keeps_the_nearest_and_skips_backs():
    corners = np.array([(-5, -5, 1), (-5, 45, 1), (45, -5, 1)], np.float32)
    vertices = np.vstack([corners, corners + np.float32([0, 0, 1]), corners - np.float32([0, 0, 1])])
    colours = np.vstack([10 * corners[:, :2] + 20, np.full((6, 2), 255, np.float32)])
    image = np.zeros((10, 20, 2), np.uint8)
    rasterise(vertices, np.array([(0, 1, 2), (3, 4, 5), (8, 7, 6)]), colours, image)
    assert (image == 10 * np.dstack(np.meshgrid(range(20), range(10))) + 20).all()


def test_the_performance_repeats_without_a_jump():
    performance = Performance((160, 120))
    assert (performance.frame(1.5) == performance.frame(1.5 + PERIOD)).all()
    assert np.abs(performance.frame(PERIOD - 1e-3).astype(int) - performance.frame(0)).mean() < 0.1


@pytest.mark.slow
def test_the_tracker_reads_back_what_the_head_performs():
    tracker, performance, times = Tracker(), Performance(), np.arange(0, PERIOD, 1 / 15)
    faces = [face for seconds in times for face in tracker.step(performance.frame(seconds), seconds)]
    assert len(faces) == len(times)
    angles, gazes, shapes = map(np.array, zip(*map(script, times), strict=True))
    errors = np.array([face.pose[:3] for face in faces]) - angles
    assert np.abs(errors - np.median(errors, 0)).mean() < 2.5
    assert np.corrcoef([face.gaze.yaw for face in faces], gazes[:, 0])[0, 1] > 0.9
    for name in "eyeBlinkLeft", "eyeBlinkRight", "jawOpen", "mouthSmileLeft", "eyeLookOutLeft":
        assert np.corrcoef([face.blendshapes[name] for face in faces], shapes[:, INDEX[name]])[0, 1] > 0.7, (
            name
        )


def test_any_other_model_gets_a_demo_of_its_own_object():
    from tracker.ui.demo import demo_source

    model = load_model(Path(__file__).parents[1] / "stored/format-1.model")
    with demo_source(model, 0.1) as source:
        assert (next(iter(source)).image == SyntheticClip(model.appearance).frame(0)[0]).all()
