"""Run MediaPipe Face Landmarker on several views of each photo, and keep all that it says.

    python tools/run_teacher.py face_landmarker.task PHOTOS OUTPUT

It needs mediapipe 0.10.21, in an environment of its own: newer releases send usage metrics. OUTPUT gets
one .npz for each thousand photos, so an interrupted run carries on where it stopped.
"""

import argparse
from pathlib import Path
from typing import Any

import cv2
import mediapipe
import numpy as np

Array = np.ndarray[Any, Any]
VIEWS = ((50, 7, False), (90, -7, False), (50, 7, True), (90, -7, True))
"""The grey border in pixels, the roll in degrees, and whether the photo is mirrored."""
VERTICES, BLENDSHAPES, SHARD = 478, 52, 1000


def open_teacher(task: Path) -> Any:
    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mediapipe.tasks.BaseOptions(model_asset_path=str(task)),
        min_face_detection_confidence=0.3,
        output_face_blendshapes=True,
    )
    return vision.FaceLandmarker.create_from_options(options)


def read_view(teacher: Any, photo: Array, border: int, roll: float, mirror: bool) -> tuple[Array, Array]:
    """The (478, 3) mesh in the photo's pixels, and the blendshapes; NaN where no face is found.

    A mirrored view's vertices and shapes keep the teacher's numbering, so their sides are swapped.
    """
    height, width = photo.shape[:2]
    size = width + 2 * border, height + 2 * border
    to_view = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), roll, 1), (0, 0, 1)])
    to_view[:2, 2] += border
    if mirror:
        to_view = to_view @ [[-1, 0, width - 1], [0, 1, 0], [0, 0, 1]]
    view = cv2.warpAffine(photo, to_view[:2], size, flags=cv2.INTER_CUBIC, borderValue=(128, 128, 128))
    result = teacher.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, view))
    if not result.face_landmarks:
        return np.full((VERTICES, 3), np.nan), np.full(BLENDSHAPES, np.nan)
    mesh = np.array([(v.x, v.y, v.z) for v in result.face_landmarks[0]]) * (*size, size[0])
    mesh[:, :2] = np.c_[mesh[:, :2] - 0.5, np.ones(VERTICES)] @ np.linalg.inv(to_view)[:2].T
    return mesh, np.array([shape.score for shape in result.face_blendshapes[0]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "task", "photos", "output":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    teacher, paths = open_teacher(arguments.task), sorted(arguments.photos.rglob("*.jpg"))
    arguments.output.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(paths), SHARD):
        if (output := arguments.output / f"{first // SHARD:03}.npz").exists():
            continue
        shard = paths[first : first + SHARD]
        meshes = np.empty((len(shard), len(VIEWS), VERTICES, 3), np.float32)
        blendshapes = np.empty((len(shard), len(VIEWS), BLENDSHAPES), np.float32)
        for row, path in enumerate(shard):
            photo = cv2.cvtColor(np.asarray(cv2.imread(str(path))), cv2.COLOR_BGR2RGB)
            for column, view in enumerate(VIEWS):
                meshes[row, column], blendshapes[row, column] = read_view(teacher, photo, *view)
        partial = output.with_suffix(".partial")
        with partial.open("wb") as file:
            names, mirrored = [path.name for path in shard], [view[2] for view in VIEWS]
            np.savez(file, names=names, mirrored=mirrored, meshes=meshes, blendshapes=blendshapes)
        partial.replace(output)
        print(f"{first + len(shard)} of {len(paths)}", flush=True)


if __name__ == "__main__":
    main()
