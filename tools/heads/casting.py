"""Choose the photos that make good textures: frontal, at rest, sharp, and with no glasses."""

import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from tools.geometry import Array, pixels_at, radius, unit
from tools.markup import BROWS, EYES, INNER
from tools.table import Table
from tracker.face.blendshapes import indices


def at_rest(labels: Table) -> Array:
    """Which rows face the camera with shut lips and open eyes."""
    points, shapes = labels["points"], labels["blendshapes"]
    yaw, pitch, _ = labels["teacher_pose"].T
    lip_gap = np.linalg.norm(points[:, 62] - points[:, 66], axis=1) / radius(points)
    frontal = (np.abs(yaw) < 19) & (np.abs(pitch - 5) < 17) & labels["known"][:, INNER].all(axis=1)
    calm = shapes[:, indices("eyeBlink", "mouthSmile", "mouthPucker")].max(axis=1) < 0.5
    return frontal & calm & (lip_gap < 0.055)


def quality(photo: Array, points: Array, shapes: Array) -> float:
    """Higher is better. FairFace's crops are upright, so boxes on the points will do for regions."""
    grey = np.log(cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY).astype("f4"), (0, 0), 1) + 12)
    edges = np.abs(cv2.Sobel(grey, cv2.CV_32F, 0, 1))

    def region(image: Array, corners: Array, margin: tuple[int, int] = (0, 0)) -> Array:
        left, top = (corners.min(0) - margin).clip(0, len(image) - 1).astype(int)
        right, bottom = (corners.max(0) + margin).clip(0).astype(int) + 1
        return image[top:bottom, left:right]

    eyes = points[EYES]
    sharpness = region(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), eyes, (0, 3)).mean()
    bridge = region(edges, points[[27]], (4, 12)).mean(axis=1).max()  # Where glasses cross the nose.
    cheeks = sum(region(edges, eye + np.array([0, 24]), (0, 6)).mean() for eye in (eyes[:6], eyes[6:]))
    skin = region(grey, points[[29]], (30, 8))
    fringe = abs(region(grey, points[BROWS][2:8] - (0, 20), (0, 4)).mean() - skin.mean())
    darkness = max(0, 4.2 - skin.mean())
    smile = shapes[indices("mouthSmile")].mean()
    flaws = 5 * bridge + 2 * cheeks + 1.2 * fringe + 1.5 * skin.std() + 2 * darkness + 1.5 * smile
    return float(1.2 * np.log(min(sharpness, 0.05) + 1e-4) - flaws)


def patches(photo: Array, points: Array, mean_shape: Array) -> Array:
    """The band-passed eyes and mouth, warped to the mean shape, as two unit vectors."""
    grey = np.log(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY).astype("f4") + 12)
    bands = cv2.GaussianBlur(grey, (0, 0), 1.5) - cv2.blur(grey, (21, 21))
    vectors = []
    for part, half_size in (slice(17, 48), (64, 32)), (slice(48, 68), (44, 30)):
        centre = mean_shape[part].mean(axis=0)
        warp = np.linalg.lstsq(np.c_[mean_shape[part] - centre, np.ones(len(points[part]))], points[part])[0]
        x, y = np.meshgrid(*(np.linspace(-half, half, 40) for half in half_size))
        vectors.append(pixels_at(bands, np.c_[x.ravel(), y.ravel()] @ warp[:2] + warp[2]))
    return unit(np.array(vectors))


def cast(labels: Table, folder: Path, attributes: Path, count: int) -> list[int]:
    """The best rows, taken from each of FairFace's groups of race and gender in turn."""
    with attributes.open(newline="") as file:
        people = {Path(person["file"]).name: person for person in csv.DictReader(file)}
    candidates = np.flatnonzero(at_rest(labels))
    mean_shape = labels["points"][candidates].mean(axis=0)
    groups = defaultdict(list)
    for row in candidates:
        person = people[labels["person"][row]]
        if person["age"] != "0-2":  # ICT's heads are adults'.
            photo, points = np.asarray(cv2.imread(str(folder / labels["images"][row]))), labels["points"][row]
            score = quality(photo, points, labels["blendshapes"][row])
            groups[person["race"], person["gender"]].append((row, score, patches(photo, points, mean_shape)))
    ranked: list[tuple[int, int]] = []
    for group in groups.values():
        rows, scores, vectors = map(np.array, zip(*group, strict=True))
        # A hand, a microphone or a frame makes a face unlike the mean of its group.
        typicality = (vectors * unit(vectors.mean(axis=0))).sum(axis=-1).min(axis=1)
        best = rows[np.argsort(-scores - 6 * typicality)]
        ranked += enumerate(best[: len(best) * 2 // 3].tolist())  # Or a small group would give its worst.
    return sorted(row for _, row in sorted(ranked)[:count])
