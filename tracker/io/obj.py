"""Faces' meshes as a Wavefront OBJ, with a material whose texture is cut from the photo."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.face.face import Face
from tracker.files import atomic, check_writable
from tracker.io.images import write_image
from tracker.model.face_mesh import bundled_mesh

TO_Y_UP = np.array([1, -1, -1])
"""From the camera's axes to those that OBJ viewers expect: y up, and z towards the viewer."""


def obj_files(path: Path) -> tuple[Path, Path, Path]:
    """The OBJ, its material and its texture. The format cannot quote a space or a #, so they are escaped."""
    stem = re.sub(r"[\s#~]", lambda match: f"~{ord(match[0]):02x}", path.stem)
    return path, path.with_name(f"{stem}.mtl"), path.with_name(f"{stem}.texture.png")


def write_obj(path: Path, image: Array, faces: Sequence[Face], *, force: bool = False) -> None:
    """An object for each of the image's faces, in mm from the first one's centre, as posed in the photo."""
    meshes = [mesh for face in faces if (mesh := face.mesh) is not None]
    if not faces or len(meshes) < len(faces):
        cause = "only a model with iBUG's 68 points gives a mesh" if faces else "there is no face"
        raise TrackerError(f"cannot write {path}: {cause}")
    _, material, texture = files = obj_files(path)
    for file in files:
        check_writable(file, force=force)

    pixels = np.array([face.project(mesh) for face, mesh in zip(faces, meshes, strict=True)])
    pixels = pixels.clip(0, np.array(image.shape[1::-1]) - 1)
    low, high = np.floor(pixels.min((0, 1))).astype(int), np.ceil(pixels.max((0, 1))).astype(int) + 1
    uv = (pixels - low + 0.5) / (high - low) * (1, -1) + (0, 1)
    assert faces[0].pose
    vertices = (np.array(meshes) - faces[0].pose.position) * TO_Y_UP

    with ExitStack() as stack:
        partials = [stack.enter_context(atomic(file, force=force)) for file in files]
        texts = (
            "\n".join([f"mtllib {material.name}", *_objects(faces, vertices, uv), ""]),
            f"newmtl photo\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {texture.name}\n",
        )
        for partial, text in zip(partials, texts, strict=False):
            partial.write_text(text, encoding="utf-8", errors="surrogateescape")
        write_image(partials[-1], image[low[1] : high[1], low[0] : high[0]])


def _objects(faces: Sequence[Face], vertices: Array, uv: Array) -> Iterator[str]:
    for number, face in enumerate(faces):
        yield f"o face_{face.id}\nusemtl photo\ns 1"
        yield from (f"v {x:.3f} {y:.3f} {z:.3f}" for x, y, z in vertices[number].tolist())
        yield from (f"vt {u:.5f} {v:.5f}" for u, v in uv[number].tolist())
        triangles = bundled_mesh().triangles + 1 + number * vertices.shape[1]
        yield from (f"f {a}/{a} {b}/{b} {c}/{c}" for a, b, c in triangles.tolist())
