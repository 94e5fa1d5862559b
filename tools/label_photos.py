"""Turn the teacher's readings of FairFace's photos into a label table."""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np

from tools import table
from tools.geometry import Array, radius
from tools.markup import EYES, in_frame, self_visibility
from tools.teacher import PUPILS, Teacher, tolerance
from tools.teacher_bias import remove_bias

PHOTO_SIZE = 224


def is_central(points: Array) -> bool:
    """Whether this is the face that FairFace aligned the crop on, and not a bystander's."""
    x, y = points[EYES].mean(axis=0) / PHOTO_SIZE
    return bool(0.25 < x < 0.75 and 0.18 < y < 0.48 and 0.17 < radius(points) / PHOTO_SIZE < 0.45)


def label(teacher: Teacher, mesh: Array, bias: Array | None) -> dict[str, Any]:
    located, pose = teacher.markup.locate(mesh), teacher.pose(mesh)
    points = located[:, :2] if bias is None else remove_bias(located[:, :2], pose, bias)
    known = in_frame(points, PHOTO_SIZE)
    visibility = known * self_visibility(located, mesh, teacher.triangles, PHOTO_SIZE)
    row = {"points": points, "known": known, "visibility": visibility}
    return row | {"pupils": mesh[PUPILS, :2], "teacher_pose": pose}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path, help="face_landmarker.task")
    parser.add_argument("photos", type=Path)
    parser.add_argument("readings", type=Path, help="the folder that run_teacher wrote")
    parser.add_argument("output", type=Path, help="the table, an .npz")
    parser.add_argument(
        "--keep-all", action="store_true", help="keep doubtful labels too, as a test set must"
    )
    parser.add_argument("--bias", type=Path, help="the .npy that calibrate_teacher wrote")
    arguments = parser.parse_args()
    bias = np.load(arguments.bias) if arguments.bias else None
    teacher, rows, found = Teacher(arguments.task), [], 0
    photos = Path(os.path.relpath(arguments.photos, arguments.output.parent))
    for reading in teacher.readings(arguments.readings):
        found += 1
        mesh, shapes, disagreement = teacher.consensus(reading)
        row = label(teacher, mesh, bias)
        trusted = disagreement <= tolerance(row["teacher_pose"][0]) and is_central(row["points"])
        if trusted or arguments.keep_all:
            row |= {"images": (photos / reading.name).as_posix(), "person": reading.name}
            rows.append(row | {"blendshapes": shapes, "trusted": trusted})
    table.write(arguments.output, table.from_rows(rows))
    print(f"kept {len(rows)} of the {found} faces that the teacher found")


if __name__ == "__main__":
    main()
