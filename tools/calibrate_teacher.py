"""Compare the teacher's points on renderings with the exact ones, and fit its bias for label_photos."""

import argparse
from pathlib import Path

import numpy as np

from tools import table
from tools.geometry import Array, radius
from tools.markup import INNER, JAW, MIRROR
from tools.teacher import Teacher, tolerance
from tools.teacher_bias import fit_bias, remove_bias

BINS = {
    "frontal": ((0, 12), (-12, 12)),
    "yaw 12 to 28": ((12, 28), (-15, 15)),
    "yaw 28 to 45": ((28, 45), (-20, 20)),
    "yaw 45 to 70": ((45, 70), (-25, 25)),
    "nose down": ((0, 20), (15, 50)),
    "nose up": ((0, 20), (-50, -15)),
}
"""Ranges of absolute yaw and of pitch."""


def systematic_error(points: Array, truth: Array, yaw: Array) -> str:
    """The mean length of each point's median error, in radii, with all faces turned the same way."""
    errors = (points - truth) / radius(truth)[:, None, None]
    errors = np.where(yaw[:, None, None] < 0, errors[:, MIRROR] * (-1, 1), errors)
    lengths = np.linalg.norm(np.median(errors, axis=0), axis=1)
    return f"jaw {lengths[JAW].mean():.3f}, others {lengths[INNER].mean():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path, help="face_landmarker.task")
    parser.add_argument("renderings", type=Path, help="their label table")
    parser.add_argument("readings", type=Path, help="the folder that run_teacher wrote for them")
    parser.add_argument("output", type=Path, help="an .npy")
    arguments = parser.parse_args()
    teacher, exact = Teacher(arguments.task), table.read([arguments.renderings])
    row_of = {Path(image).name: row for row, image in enumerate(exact["images"])}
    fits = []
    for reading in teacher.readings(arguments.readings):
        mesh, _, disagreement = teacher.consensus(reading)
        row, pose = row_of[reading.name], teacher.pose(mesh)
        if disagreement <= tolerance(pose[0]) and exact["visibility"][row].mean() > 0.75:
            fits.append((row, teacher.markup.locate(mesh[:, :2]), pose))
    rows, points, poses = map(np.array, zip(*fits, strict=True))
    truth, (yaw, pitch, _) = exact["points"][rows], exact["pose"][rows].T
    np.save(arguments.output, fit_bias(points, poses, truth))

    corrected, first_half = points.copy(), np.arange(len(rows)) < len(rows) // 2
    for fold in first_half, ~first_half:  # Each half is corrected by the other's fit.
        corrected[fold] = remove_bias(
            points[fold], poses[fold], fit_bias(points[~fold], poses[~fold], truth[~fold])
        )
    for name, (yaws, pitches) in BINS.items():
        inside = (np.digitize(np.abs(yaw), yaws) == 1) & (np.digitize(pitch, pitches) == 1)
        before, after = (systematic_error(p[inside], truth[inside], yaw[inside]) for p in (points, corrected))
        print(f"{name:13}{inside.sum():4} faces: {before}; corrected: {after}")


if __name__ == "__main__":
    main()
