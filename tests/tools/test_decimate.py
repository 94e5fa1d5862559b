import numpy as np
import pytest
from scipy.spatial import Delaunay

from tools.mesh.decimate import decimate, triangle_normals
from tools.mesh.skin import caps

GRID = np.mgrid[:15, :15].reshape(2, -1).T.astype(float)
TRIANGLES = Delaunay(GRID).simplices


def flat_area(triangles):
    return triangle_normals(np.c_[GRID, 0 * GRID[:, 0]][:, None], triangles)[:, 0, 2] / 2


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_outlines_locked_vertices_and_what_only_an_expression_shows(seed):
    rng = np.random.default_rng(seed)
    locked, bump = rng.choice(np.flatnonzero((np.abs(GRID - 7) < 6).all(1)), 2, replace=False).tolist()
    poses = np.repeat(np.c_[GRID, 0 * GRID[:, 0]][:, None], 2, axis=1)
    poses[bump, 1, 2] = 1
    regions = (GRID[TRIANGLES, 0].mean(1) > 5).astype(int)
    triangles, regions = decimate(poses, TRIANGLES, regions, np.ones(len(GRID)), {locked}, 40)
    assert len(np.unique(triangles)) == 40
    assert {locked, bump} <= set(triangles.ravel())
    assert (flat_area(triangles) > 0).all()
    assert np.bincount(regions, flat_area(triangles)) == pytest.approx((5 * 14, 9 * 14))


def test_caps_close_each_hole_and_leave_the_outline():
    x, y = GRID[TRIANGLES].mean(1).T
    holed = TRIANGLES[~((np.abs(np.abs(x - 7) - 3.5) < 1.5) & (np.abs(y - 5.5) < 0.5))]
    assert flat_area(holed).sum() == 14 * 14 - 6
    closing = flat_area(caps(GRID, holed))
    assert (closing >= 0).all() and closing.sum() == pytest.approx(6)
