"""Measure head pose and expression through `Tracker`, with default settings.

    python benchmarks/pose.py DATA [MODEL]

docs/pose.md explains each figure.
"""

import csv
import json
import re
import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tracker import Face, Tracker
from tracker.arrays import Array
from tracker.data.example import Example
from tracker.data.examples import load_examples
from tracker.face.pose import head_pose
from tracker.io.images import list_images, read_image
from tracker.io.sources import open_source


def angles(face: Face) -> Array:
    assert face.pose
    return np.array(face.pose[:3])


def nearest(tracker: Tracker, image: Array, points: Array) -> Face | None:
    """The face that was found at these points, in a photo that may show others."""
    faces = [
        face
        for face in tracker.find(image)
        if np.abs(face.points - points).mean() < 0.3 * points.std(0).max()
    ]
    return faces[0] if faces else None


def report(name: str, values: Array | float) -> None:
    print(f"{name}: {np.round(values, 3)}", flush=True)


def blinks(tracker: Tracker, data: Path) -> None:
    listed = json.loads((data / "video/clips.json").read_text())["blinks"]
    marked = np.array(listed["frames"])
    tracker.reset()
    with open_source(str(data / "video" / listed["clip"])) as source:
        faces = [next(iter(tracker.step(image, seconds)), None) for _, seconds, image, _ in source]
    shut = [bool(face and face.expression and face.expression.blink) for face in faces]
    events = np.flatnonzero(np.diff(shut, prepend=False, append=False)).reshape(-1, 2)
    near = (marked >= events[:, :1] - 3) & (marked < events[:, 1:] + 3)
    hits = len({row.argmax() for row in near if row.any()})
    report(f"blink F1, with {hits} hits in {len(events)} events", 2 * hits / (len(events) + len(marked)))
    poses = np.array([angles(face) if face else [np.nan] * 3 for face in faces])
    for name, frames in ("in a blink", marked + 1), ("12 frames earlier", marked - 11):
        moves = poses[frames] - (poses[frames - 4] + poses[frames + 4]) / 2
        report(f"yaw, pitch, roll moved {name}, mean size", np.nanmean(np.abs(moves), 0))
        report(f"yaw, pitch, roll moved {name}, mean", np.nanmean(moves, 0))


def open_mouth(tracker: Tracker, examples: list[Example]) -> None:
    """Part the lips of closed mouths by 20 mm, pulling the chin down and leaving a dark gap."""
    moves, values = [], []
    for example in examples:
        points, image = example.points, example.read()
        mm = np.linalg.norm(points[36] - points[45]) / 90
        lips = points[[48, 61, 62, 63, 54]]
        if points[66, 1] - points[62, 1] > 2 * mm or (np.diff(lips[:, 0]) <= 0).any():
            continue
        y, x = map(np.asarray, np.indices(image.shape[:2], np.float32))
        line = np.interp(x, *lips.T)
        drop = 20 * mm * np.exp(-(((x - lips[2, 0]) / (20 * mm + 0.7 * (y - line).clip(0, 40 * mm))) ** 2))
        opened = cv2.remap(image, x, (y - drop * (y > line)).astype("f"), cv2.INTER_LINEAR)
        opened[(y > line) & (y - drop < line) & (abs(x - lips[2, 0]) < np.ptp(lips[:, 0]) / 2)] = (25, 20, 45)
        before, after = nearest(tracker, image, points), nearest(tracker, opened, points)
        if before and after and after.expression:
            moves.append(angles(after) - angles(before))
            values.append(after.expression.mouth_open)
    report(f"yaw, pitch, roll moved by an open mouth, mean size on {len(moves)}", np.abs(moves).mean(0))
    report("yaw, pitch, roll moved by an open mouth, mean", np.mean(moves, 0))
    report("mouth_open then reads", np.median(values))


def turned_camera(model: str | None, examples: list[Example]) -> None:
    """Turning a camera maps its picture by a homography, and turns the head by exactly as much."""
    matrix = np.array([[700, 0, 479.5], [0, 700, 359.5], [0, 0, 1]])
    tracker = Tracker(model=model, camera_matrix=matrix)
    turns = defaultdict(list)
    for example in examples[::4]:
        zoom = 50 / np.sqrt(example.points.var(0).sum())
        place = np.diag([zoom, zoom, 1.0])
        place[:2, 2] = matrix[:2, 2] - zoom * example.points.mean(0)
        poses = []
        for turn in np.zeros(3), *np.radians(15) * np.eye(3):
            warp = matrix @ Rotation.from_rotvec(turn).as_matrix() @ np.linalg.inv(matrix) @ place
            image = cv2.warpPerspective(example.read(), warp, (960, 720), borderValue=(128,) * 3)
            face = nearest(tracker, image, cv2.perspectiveTransform(example.points[None], warp)[0])
            poses.append(face.pose.rotation if face and face.pose else None)
        for axis, pose in enumerate(poses[1:]):
            if pose is not None and poses[0] is not None:
                turns[axis].append(Rotation.from_matrix(pose @ poses[0].T).as_rotvec(degrees=True)[axis])
    report(
        "gain about y, x, z when the camera turns 15 degrees",
        np.array([np.median(turns[a]) / 15 for a in (1, 0, 2)]),
    )


def turned_heads(tracker: Tracker, data: Path) -> None:
    """300W-LP turns each photo in steps of 5 degrees, and numbers the steps."""
    views: dict[str, dict[int, Array]] = defaultdict(dict)
    for example in load_examples([data / "faces/turned"])[0]:
        photo, number = example.image.stem.rsplit("_", 1)
        if int(number) <= 8 and (face := nearest(tracker, example.read(), example.points)) and face.pose:
            views[photo][int(number)] = face.pose.rotation
    for step in 4, 8:
        turns = [seen[step] @ seen[0].T for seen in views.values() if {0, step} <= seen.keys()]
        size = np.degrees(np.median(Rotation.from_matrix(np.array(turns)).magnitude()))
        report(f"gain when the head turns {5 * step} degrees, on {len(turns)}", size / (5 * step))


def pointing(tracker: Tracker, data: Path) -> None:
    rows = []
    for path in list_images(data / "pose"):
        tilt, pan = map(int, re.findall(r"[+-]\d+", path.stem))
        if abs(pan) <= 45 and (faces := tracker.find(read_image(path))):
            rows.append((*angles(faces[0])[:2], pan, -tilt))
    found, nominal = np.hsplit(np.array(rows), 2)
    errors = found - nominal
    report(
        f"Pointing'04 yaw, pitch error less its offset, on {len(rows)}",
        abs(errors - np.median(errors, 0)).mean(0),
    )
    report("Pointing'04 yaw, pitch of frontal faces", np.median(found[~nominal.any(1)], 0))


def rendered(tracker: Tracker, data: Path) -> None:
    with (data / "rendered/truth.csv").open() as file:
        rows = list(csv.DictReader(file))
    errors = np.full((len(rows), 3), np.nan)
    for error, row in zip(errors, rows, strict=True):
        if faces := tracker.find(read_image(data / "rendered" / row["file"])):
            error[:] = angles(faces[0]) - [float(row[name]) for name in ("yaw", "pitch", "roll")]
    errors = np.fmin(abs(errors - np.nanmedian(errors, 0)), 10)
    report(f"yaw, pitch, roll error on {len(rows)} renderings", errors.mean(0))
    report("their mean", errors.mean())


def cost(tracker: Tracker, example: Example) -> None:
    face, estimate = tracker.find(example.read())[0], head_pose(tracker.model)
    assert estimate
    inputs = face.points, face.camera, face.frame_size, face.visibility, np.asarray(face.blendshapes)

    def seconds(call: Callable[[], object], number: int, repeat: int = 20) -> float:
        return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=repeat)) / number

    report("microseconds a face for pose and 3D points", 1e6 * seconds(lambda: estimate(*inputs), 500))
    report("seconds for the first mesh", seconds(lambda: face.mesh, 1, 1))
    report("milliseconds a mesh", 1e3 * seconds(lambda: face.mesh, 10))


def main(data: Path, model: str | None) -> None:
    tracker, examples = Tracker(model=model), load_examples([data / "faces/easy"])[0]
    cost(tracker, examples[0])
    rendered(tracker, data)
    blinks(tracker, data)
    open_mouth(tracker, examples)
    pointing(tracker, data)
    turned_camera(model, examples)
    turned_heads(tracker, data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
