from dataclasses import replace

import cv2
import numpy as np
import pytest
from people import Person

from tracker.errors import TrackerError
from tracker.io.obj import write_obj
from tracker.model.face_mesh import bundled_mesh

# Each pixel's colour says where it is.
IMAGE = np.dstack([*np.meshgrid(np.arange(640) // 3, np.arange(480) // 2), np.zeros((480, 640))]).astype("u1")


def read(path):
    """Each keyword's rows, from an OBJ or an MTL."""
    rows = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        keyword, *words = line.replace("/", " ").split()
        rows.setdefault(keyword, []).append(words)
    return rows


@pytest.mark.parametrize("name", ["me.obj", "my été #1.obj"])
def test_each_vertex_wears_the_pixel_that_it_lies_on(tmp_path, name):
    faces = [Person(0).face((20, 5, 0), (-120, 0, 700)), replace(Person(1).face(place=(120, 30, 700)), id=1)]
    write_obj(tmp_path / name, IMAGE, faces)
    obj = read(tmp_path / name)
    [[material]] = obj["mtllib"]
    [[texture]] = read(tmp_path / material)["map_Kd"]
    texture = cv2.imdecode(np.fromfile(tmp_path / texture, np.uint8), cv2.IMREAD_COLOR)
    u, v = np.array(obj["vt"], float).T
    colours = texture[((1 - v) * texture.shape[0]).astype(int), (u * texture.shape[1]).astype(int)]
    pixels = np.vstack([face.project(face.mesh) for face in faces])
    np.testing.assert_allclose(colours[:, :2], pixels / (3, 2), atol=1.01)

    vertices, corners = np.array(obj["v"], float), np.array(obj["f"], int) - 1
    assert obj["o"] == [["face_0"], ["face_1"]]
    assert (corners[:, ::2] == corners[:, 1::2]).all()
    assert (np.unique(corners) == np.arange(len(vertices))).all()
    a, b, c = vertices[corners[:, ::2].T]
    assert np.cross(b - a, c - a).sum(0)[2] > 0  # towards the viewer
    brow, lip = vertices[bundled_mesh().anchors[[19 - 17, 57 - 17], 0]]
    assert brow[1] > 0 > lip[1]


def test_a_face_partly_out_of_frame_stays_inside_its_texture(tmp_path):
    write_obj(tmp_path / "me.obj", IMAGE[:, :, 0], [Person().face(place=(-340, -260, 700))])
    uv = np.array(read(tmp_path / "me.obj")["vt"], float)
    assert uv.min() > 0 and uv.max() < 1


@pytest.mark.parametrize("taken", ["me.obj", "me.mtl", "me.texture.png"])
def test_nothing_is_replaced_unless_forced(tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    with pytest.raises(TrackerError, match=f"{taken} already exists"):
        write_obj(tmp_path / "me.obj", IMAGE, [Person().face()])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    write_obj(tmp_path / "me.obj", IMAGE, [Person().face()], force=True)
    assert len(list(tmp_path.iterdir())) == 3
    assert (tmp_path / taken).read_bytes() != b"mine"


def test_with_no_mesh_the_cause_is_named(tmp_path):
    with pytest.raises(TrackerError, match="no face"):
        write_obj(tmp_path / "me.obj", IMAGE, [])
    with pytest.raises(TrackerError, match="68 points"):
        write_obj(tmp_path / "me.obj", IMAGE, [replace(Person().face(), expression=None)])
    assert not list(tmp_path.iterdir())
