"""Model-label FairFace crops with MediaPipe Face Mesh, for configs/face68.yaml.

    python tools/label_fairface.py DATA > configs/fairface68.json

Run it where mediapipe 0.10.21 is installed. The map from its mesh to iBUG's 68 points is learnt on
DATA/faces/train. Every other face of the seven groups is left without labels, to measure found rates on.
"""

import csv
import json
import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

Array = np.ndarray[Any, Any]
CONFIGS = Path(__file__).resolve().parents[1] / "configs"
NEAREST, MODES = 12, 24
AGREEMENT = 0.09
"""How far, in radii, the labels from two framings of a face may differ."""


def mesh(teacher: FaceMesh, image: Array, border: int) -> Array | None:
    """The 468 vertices as x + iy."""
    framed = cv2.copyMakeBorder(
        image, border, border, border, border, cv2.BORDER_CONSTANT, value=(110, 110, 110)
    )
    faces = teacher.process(cv2.cvtColor(framed, cv2.COLOR_BGR2RGB)).multi_face_landmarks
    if not faces:
        return None
    height, width = framed.shape[:2]
    vertices = np.array([complex(v.x * width, v.y * height) for v in faces[0].landmark[:468]])
    return vertices - (border + 0.5) * (1 + 1j)


class Translator:
    """Each point is a blend of the vertices near it, plus a correction that follows the head's turn."""

    def __init__(self, meshes: Array, shapes: Array) -> None:
        self.reference = (meshes[0] - meshes[0].mean()) / meshes[0].std()
        turns, centres = self.pose(meshes)
        meshes, shapes = (meshes - centres) / turns, (shapes - centres) / turns
        self.blend = np.zeros((468, 68))
        for point in range(68):
            near = np.abs(meshes - shapes[:, [point]]).mean(0).argsort()[:NEAREST]
            offsets = (meshes[:, near] - shapes[:, [point]]).T.copy().view(float)
            weights = np.linalg.solve(offsets @ offsets.T + 0.05 * np.eye(NEAREST), np.ones(NEAREST))
            self.blend[near, point] = weights / weights.sum()
        self.mean = meshes.mean(0)
        self.modes = np.linalg.svd((meshes - self.mean).view(float), full_matrices=False)[2][:MODES]
        self.correction = np.linalg.lstsq(self.terms(meshes), shapes - meshes @ self.blend, rcond=None)[0]
        # The eyes and lips keep the teacher's own motion: the photos hold too few blinks to correct it by.
        self.correction[:, 36:] = 0

    def pose(self, meshes: Array) -> tuple[Array, Array]:
        return (meshes * self.reference.conj()).mean(1, keepdims=True), meshes.mean(1, keepdims=True)

    def terms(self, unposed: Array) -> Array:
        scores = (unposed - self.mean).view(float) @ self.modes.T
        return np.c_[scores, np.abs(scores[:, :2]), np.ones(len(scores))]

    def __call__(self, meshes: Array) -> Array:
        turns, centres = self.pose(meshes)
        unposed = (meshes - centres) / turns
        return (unposed @ self.blend + self.terms(unposed) @ self.correction) * turns + centres


def learn_translator(teacher: FaceMesh, folder: Path) -> Translator:
    pairs = []
    for path in sorted(folder.rglob("*.pts")):
        shape = (np.loadtxt(path, skiprows=3, max_rows=68) - 1) @ (1, 1j)
        vertices = mesh(teacher, np.asarray(cv2.imread(str(path.with_suffix(".jpg")))), 0)
        if vertices is not None and abs(vertices[1] - shape[30]) < 0.2 * shape.std():
            pairs.append((vertices, shape))
    meshes, shapes = map(np.array, zip(*pairs, strict=True))
    translator = Translator(meshes, shapes)
    errors = np.abs(translator(meshes) - shapes).mean(1) / np.abs(shapes[:, 36] - shapes[:, 45])
    print(f"The teacher's error on {len(pairs)} labelled faces: {errors.mean():.2%}", file=sys.stderr)
    return translator


def main(data: Path) -> None:
    teacher = FaceMesh(static_image_mode=True, refine_landmarks=True)
    translate, folder = learn_translator(teacher, data / "faces/train"), data / "faces/unlabelled"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    kept_out = [row for row in rows if row["maybe_closed_eyes"] == "0"][1::2]
    images, annotations = [], []
    for number, row in enumerate(row for row in rows if row not in kept_out):
        image = np.asarray(cv2.imread(str(folder / row["file"])))
        meshes = [
            vertices for border in (40, 70, 110) if (vertices := mesh(teacher, image, border)) is not None
        ]
        if len(meshes) < 3:
            continue
        shapes = translate(np.array(meshes))
        shape = shapes.mean(0)
        inside = (np.abs(shape.view(float) - len(image) / 2) < 0.52 * len(image)).mean()
        if np.abs(shapes - shape).mean(1).max() < AGREEMENT * shape.std() and inside > 0.85:
            keypoints = [value for z in shape.round(1).tolist() for value in (z.real, z.imag, 2)]
            images.append({"id": number, "file_name": os.path.relpath(folder / row["file"], CONFIGS)})
            annotations.append({"id": number, "image_id": number, "category_id": 1, "keypoints": keypoints})
    info = {"description": "Model-labelled by MediaPipe Face Mesh. The photos are FairFace's (CC BY 4.0)."}
    categories = [{"id": 1, "name": "face", "keypoints": list(map(str, range(68)))}]
    coco = {"info": info, "categories": categories, "images": images, "annotations": annotations}
    print(json.dumps(coco, separators=(",", ":")))
    print(f"Labelled {len(images)} of {len(rows) - len(kept_out)} faces", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
