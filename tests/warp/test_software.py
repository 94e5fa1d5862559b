import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import gaussian_filter, map_coordinates

from tracker.errors import TrackerError
from tracker.warp.frame import ReferenceFrame, delaunay
from tracker.warp.warper import make_warper


def random_frame(rng):
    width, height = map(int, rng.integers(20, 90, 2))
    vertices = (rng.random((14, 2)) * (width + 6, height + 6) - 3).astype(np.float32)
    return ReferenceFrame(vertices, delaunay(vertices), width, height)


@pytest.mark.parametrize("seed", range(12))
def test_analysis_matches_scipy_inside_and_outside_the_image(seed):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng)
    image = rng.integers(0, 256, (70, 90, 3), np.uint8)
    vertices = (frame.vertices * 1.3 + rng.normal(0, 3, (14, 2)) + rng.uniform(-30, 30, 2)).astype(np.float32)

    texture = make_warper("software").analyse(image, frame, vertices)

    x, y = LinearNDInterpolator(frame.vertices, vertices)(*np.indices(frame.mask.shape)[::-1]).transpose(
        2, 0, 1
    )
    inside = np.isfinite(x)
    assert (inside != frame.mask).sum() <= 1
    for channel in range(3):
        expected = map_coordinates(image[..., channel] * 1.0, [y[inside], x[inside]], order=1, mode="nearest")
        np.testing.assert_allclose(texture[inside, channel], expected, atol=0.3)
    assert not texture[~frame.mask].any()


def test_synthesis_then_analysis_returns_the_texture():
    rng = np.random.default_rng(0)
    frame, warper = random_frame(rng), make_warper("software")
    texture = gaussian_filter(rng.random(frame.mask.shape) * 255, 2)
    vertices = frame.vertices @ np.float32([[2.8, 0.4], [-0.4, 2.8]]) + 60
    background = np.full((400, 400), 7, np.uint8)

    image = warper.synthesise(texture, frame, vertices, background)

    assert np.median(np.abs(warper.analyse(image, frame, vertices) - texture)[frame.mask]) < 0.6
    assert image[0, 0] == 7
    assert (background == 7).all()


def test_a_mesh_wholly_outside_the_image_reads_its_corner():
    frame = random_frame(np.random.default_rng(1))
    image = np.arange(12, dtype=np.uint8).reshape(3, 4)
    assert (make_warper("software").analyse(image, frame, frame.vertices + 500)[frame.mask] == 11).all()


def test_a_triangle_with_no_such_vertex_is_refused():
    with pytest.raises(TrackerError, match="index its vertices"):
        ReferenceFrame(np.zeros((3, 2), np.float32), np.array([[0, 1, 3]]), 8, 8)
