import pickle
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from people import Person, shapes_of
from scipy.spatial import KDTree

import tracker
from tracker.errors import TrackerError
from tracker.face.channels import recorded_face
from tracker.io.recordings import WRITERS
from tracker.model.face_mesh import bundled_mesh
from tracker.model.file import bundled_model

MESH = bundled_mesh()


def normals(vertices):
    a, b, c = vertices[MESH.triangles.T]
    return np.cross(b - a, c - a)


def test_the_mesh_is_one_symmetric_sheet_that_faces_the_camera():
    assert 1000 <= len(MESH.neutral) <= 2000
    sides = MESH.triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    assert len(np.unique(sides, axis=0)) == len(sides)  # so neighbours wind the same way
    edges = len(np.unique(np.sort(sides), axis=0))
    assert len(MESH.neutral) - edges + len(MESH.triangles) == 1  # a disc, with no holes
    assert normals(MESH.neutral).sum(0)[2] < 0
    assert KDTree(MESH.neutral).query(MESH.neutral * (-1, 1, 1))[0].max() < 0.2
    assert MESH.uv.min() >= 0 and MESH.uv.max() <= 1


def test_the_landmarks_are_on_it_with_63_mm_between_the_eyes():
    points = MESH.landmarks.mean
    np.testing.assert_allclose(MESH.neutral[MESH.anchors].mean(1), points[17:], atol=0.01)
    np.testing.assert_allclose(points.mean(0), 0, atol=0.01)
    assert points[42:48, 0].mean() - points[36:42, 0].mean() == pytest.approx(63, abs=1)


def test_the_left_blink_shuts_the_eye_on_the_right_of_the_image():
    shut = MESH.neutral + np.tensordot(shapes_of("eyeBlinkLeft"), MESH.shapes, 1)
    points = np.vstack([np.zeros((17, 3)), shut[MESH.anchors].mean(1)])
    assert points[43, 0] > 0
    assert points[47, 1] - points[43, 1] < 2 < 8 < points[41, 1] - points[37, 1]


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_it_lies_on_the_landmarks_without_folding(seed, known):
    rng = np.random.default_rng(seed)
    angles, person = rng.uniform(-1, 1, 3) * (60, 30, 40), Person(seed, expressive=True)
    face = person.face(angles, (60, -40, 700), known)
    mesh = face.mesh
    assert (mesh.shape, mesh.dtype) == (MESH.neutral.shape, np.float32)
    np.testing.assert_allclose(face.project(mesh[MESH.anchors].mean(1)), face.points[17:], atol=0.3)
    assert np.median(KDTree(mesh).query(face.points3d[:17])[0]) < 6  # the cheek's vertices are 10 mm apart
    assert ((normals(mesh) * normals(person.vertices(angles, 0))).sum(1) < 0).mean() < 0.01


def test_it_is_nearer_the_person_than_the_average_head_is():
    def error(mesh, truth):
        mesh, truth = mesh - mesh.mean(0), truth - truth.mean(0)
        return np.linalg.norm(mesh * truth.std() / mesh.std() - truth, axis=1).mean()

    view, errors = ((30, 5, 0), (0, 0, 700)), []
    for person in map(Person, range(12)):
        truth = person.vertices(*view)
        errors.append([error(person.face(*view).mesh, truth), error(Person().vertices(*view), truth)])
    fitted, average = np.mean(errors, 0)
    assert fitted < 0.75 * average


def test_blendshapes_move_the_skin_between_the_landmarks():
    person = Person()
    person.blendshapes = shapes_of("cheekPuff")
    face, truth = person.face(), person.vertices((0, 0, 0), (0, 0, 700))
    assert np.abs(face.mesh - truth).max() < 2 < np.abs(replace(face, blendshapes=None).mesh - truth).max()


def test_lips_part_by_the_landmarks_alone():
    person = Person()
    person.blendshapes = 0.6 * shapes_of("jawOpen")
    face = person.face()
    lips = np.linalg.norm(MESH.neutral - MESH.landmarks.mean[66], axis=1) < 15
    misses = np.linalg.norm(replace(face, blendshapes=None).mesh - face.mesh, axis=1)
    assert misses[lips].mean() < 3


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".npz"])
def test_a_pickled_or_recorded_face_has_the_same_mesh(tmp_path, suffix, known):
    face = Person(1, expressive=True).face((25, 10, 5), (150, -60, 600), known)
    assert (pickle.loads(pickle.dumps(face)).mesh == face.mesh).all()
    with closing(WRITERS[suffix](path := tmp_path / f"take{suffix}", 68)) as writer:
        writer.write(0, 0.0, [face], np.zeros((480, 640), np.uint8))
    back = recorded_face({name: column[0] for name, column in tracker.read_recording(path).items()})
    np.testing.assert_allclose(back.mesh, face.mesh, atol=0.1)
    np.testing.assert_allclose(back.project(back.mesh), face.project(face.mesh), atol=0.1)


def test_only_models_of_ibugs_points_have_one():
    assert tracker.load_model().mesh.triangles is MESH.triangles
    assert tracker.load_model(Path(__file__).parents[1] / "stored/format-1.model").mesh is None
    assert replace(Person().face(), expression=None, blendshapes=None).mesh is None


def test_the_file_is_small_and_carries_its_terms():
    assert bundled_model().with_suffix(".mesh").stat().st_size < 1.3e6
    assert [(source.name, source.terms) for source in MESH.provenance.sources] == [("ICT-FaceKit", "MIT")]
    assert "MIT License" in bundled_model().with_name("ICT-FaceKit-LICENSE").read_text()


@pytest.mark.parametrize(
    "damage",
    [
        {"triangles": MESH.triangles + 1},
        {"uv": MESH.uv[1:]},
        {"shapes": MESH.shapes[1:]},
        {"anchors": MESH.uv},
    ],
)
def test_parts_that_do_not_match_are_refused(damage):
    with pytest.raises(TrackerError, match="the mesh's"):
        replace(MESH, **damage)
