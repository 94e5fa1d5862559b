from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from heads import IBUG
from people import Person

from tracker.face.face import Gaze
from tracker.render.overlay import SURFACE, Overlay
from tracker.render.painter import ImagePainter

OVERLAY, BLACK = Overlay(SimpleNamespace(scheme=IBUG)), np.zeros((480, 640, 3), np.uint8)


def looking(yaw, pitch):
    face = Person().face()
    return replace(face, pupils=face.points[36:48].reshape(2, 6, 2).mean(1), gaze=Gaze(yaw, pitch))


def gaze_pixels(face):
    """The x, y of the pixels that the pupils and rays add to a picture."""
    changed = OVERLAY.over(BLACK, [face]) != OVERLAY.over(BLACK, [replace(face, pupils=None)])
    return np.argwhere(changed.any(2))[:, ::-1]


@pytest.mark.parametrize(("angles", "way"), [((30, 0), (-1, 0)), ((0, 30), (0, 1))])
def test_the_rays_leave_the_pupils_where_the_eyes_point(angles, way):
    face = looking(*angles)
    offset = gaze_pixels(face).mean(0) - face.pupils.mean(0)
    assert offset / np.linalg.norm(offset) == pytest.approx(way, abs=0.1)


def test_a_shut_or_hidden_eye_has_no_pupil():
    face = looking(0, 0)
    winking = replace(face, expression=face.expression._replace(eye_left=0))
    covered = replace(face, visibility=1.0 - np.isin(range(68), range(42, 48)))
    for one_eyed in winking, covered:
        assert gaze_pixels(one_eyed).mean(0) == pytest.approx(face.pupils[0], abs=1)


def test_the_surface_covers_the_face_and_its_forehead():
    face, painter = Person().face((30, 0, 0)), ImagePainter(BLACK)
    OVERLAY.draw(painter, [face], SURFACE)
    drawn, pixels = np.argwhere(painter.image.any(2))[:, ::-1], face.project(face.mesh)
    assert drawn.min(0) == pytest.approx(pixels.min(0), abs=4)
    assert drawn.max(0) == pytest.approx(pixels.max(0), abs=4)
    assert drawn[:, 1].min() < face.points[:, 1].min() - 20
