"""Things that are worn on a face or held before it."""

import cv2
import numpy as np
from numpy.random import Generator

from tools import ict
from tools.geometry import Array, depth_map, rotation, smoothstep
from tools.heads.camera import Camera
from tools.heads.person import Person
from tools.heads.surface import Surface, blob, grid_triangles, sheet, superellipse, tube
from tools.heads.template import Template
from tracker.face.blendshapes import INDEX

CHANCES = {
    "glasses": 0.13,
    "sunglasses": 0.035,
    "mask": 0.045,
    "headset": 0.025,
    "hand": 0.08,
    "object": 0.04,
}
EAR_TOP, NOSE_BRIDGE, CHIN = 1278, 971, 969
"""Vertices. The first is just before the right ear."""


def random_props(
    template: Template, person: Person, vertices: Array, shapes: Array, camera: Camera, rng: Generator
) -> list[Surface]:
    kinds = {kind for kind, chance in CHANCES.items() if rng.random() < chance}
    eye_centres = template.points(person.neutral, list(range(36, 48))).reshape(2, 6, 3).mean(axis=1)
    surfaces = []
    if "headset" in kinds:
        return headset(eye_centres.mean(axis=0), rng)
    if kinds & {"glasses", "sunglasses"}:
        surfaces += glasses(person.neutral, eye_centres[1], "sunglasses" in kinds, rng)
    if "mask" in kinds and not shapes[INDEX["tongueOut"]]:
        surfaces += mask(template, vertices, rng)
    if "hand" in kinds:
        surfaces += hold(hand(person.skin_colour, rng), template, vertices, camera, rng)
    elif "object" in kinds:
        surfaces += hold(
            microphone(rng) if rng.random() < 0.5 else card(rng), template, vertices, camera, rng
        )
    return surfaces


def plastic(rng: Generator) -> Array:
    return rng.choice([0.08, 0.15, 0.4, 0.8]) * rng.uniform(0.7, 1.1, 3)


def glasses(neutral: Array, left_eye: Array, dark: bool, rng: Generator) -> list[Surface]:
    width, height = rng.uniform(2.3, 2.7) + 0.15 * dark, rng.uniform(1.3, 2.2) + 0.4 * dark
    x, y = superellipse(25, rng.uniform(2, 4)).T
    y = height * y * (1 + rng.uniform(0, 0.15) * x * (y < 0)) + left_eye[1] - rng.uniform(0.1, 0.7)
    x = width * x + width + rng.uniform(0.6, 0.9)
    rim = np.c_[x, y, neutral[NOSE_BRIDGE, 2] + rng.uniform(0.7, 1.2) - 0.022 * x**2 + 0.1 * (y - y.mean())]
    ear = neutral[EAR_TOP] * (-1, 1, 1) + (0.45, 0.4, 0)
    hinge, inner = rim[2], rim[10]
    temple = np.array([hinge, (ear[0] - 0.3, hinge[1], hinge[2] - 0.6), ear, ear + np.array([0, -0.2, -3.5])])
    bridge = np.array(
        [inner, (inner[0] / 2, inner[1] + 0.2, inner[2] + 0.1), (0, inner[1] + 0.25, inner[2] + 0.1)]
    )
    thickness, colour = rng.choice([0.06, 0.1, 0.17, 0.27]), plastic(rng)
    frame = [tube(rim[: 13 if rng.random() < 0.2 else None], thickness, sides=5)]
    frame += [tube(path, thickness + 0.03, sides=5) for path in (temple, bridge)]
    middle = rim[:-1].mean(axis=0) + np.array([0, 0, 0.25])
    steps = np.linspace(0.01, 1, 4)[:, None, None]
    lens = middle + (rim - middle) * np.dstack([steps, steps, steps**2])
    triangles = grid_triangles(*lens.shape[:2])
    inputs = {
        "colour": (0.05, 0.045, 0.04),
        "gloss": 0,
        "opacity": rng.uniform(0.88, 1) if dark else rng.uniform(0, 0.15),
    }
    inputs |= {"glare": rng.uniform(0.2, 1) if rng.random() < 0.6 else 0.05, "glare_offset": rng.random(2)}
    surfaces = []
    for side in (1, 1, 1), (-1, 1, 1):
        surfaces += [sheet(grid * side, colour, gloss=0.4, hides=False) for grid in frame]
        surfaces.append(
            Surface("lens", (lens * side).reshape(-1, 3), triangles, inputs, triangles if dark else None)
        )
    return surfaces


def mask(template: Template, vertices: Array, rng: Generator) -> list[Surface]:
    """Cloth stretched over the face's radius about the vertical axis."""
    size, half_turn = 32, np.radians(rng.uniform(55, 68))
    top, bottom = vertices[NOSE_BRIDGE, 1] - rng.uniform(0.8, 2.2), vertices[CHIN, 1] - 0.9
    top -= 2.7 * (rng.random() < 0.12)  # Some wear it under the nose.
    x, y, z = vertices[ict.SKIN].T
    unrolled = np.c_[np.arctan2(x, z) / half_turn / 2 + 0.5, (top - y) / (top - bottom), -np.hypot(x, z)]
    front = template.outer_triangles[(z[template.outer_triangles] > 0).all(axis=1)]
    face = -depth_map(unrolled * (size - 1, size - 1, 1), front, size).clip(max=-4)
    cloth = face = cv2.dilate(face, np.ones((2, 3)))
    for _ in range(25):
        cloth = np.maximum(face, cv2.blur(cloth, (3, 3), borderType=cv2.BORDER_REPLICATE))
    across, down = np.meshgrid(np.linspace(-1, 1, size), np.linspace(0, 1, size))
    sag = 0.17 * smoothstep(0.05, 0.9, np.abs(across))
    down = sag + down * (1 - sag - 0.3 * smoothstep(0.35, 1.1, np.abs(across)))
    reach = cv2.remap(
        cloth, np.dstack([across / 2 + 0.5, down]).astype("f4") * (size - 1), None, cv2.INTER_LINEAR
    )
    reach = reach + 0.3 + rng.uniform(0, 0.13) * np.sin(np.arange(size) * rng.uniform(0.7, 1.2))[:, None]
    grid = np.dstack(
        [reach * np.sin(across * half_turn), top - down * (top - bottom), reach * np.cos(across * half_turn)]
    )
    colour = [(0.55, 0.72, 0.85), (0.88, 0.88, 0.88), (0.1, 0.1, 0.1), rng.random(3)][rng.integers(4)]
    surfaces = [sheet(grid, colour, gloss=0, pattern=0.8 * (rng.random() < 0.15))]
    for column, side in (0, 1), (-1, -1):
        for row, drop in (0, 0), (-1, 4.5):
            ear = (vertices[EAR_TOP] + (0.12 * drop - 0.25, -drop, -1)) * (side, 1, 1)
            surfaces.append(sheet(tube(np.linspace(grid[row, column], ear, 3), 0.12), colour, hides=False))
    return surfaces


def headset(between_eyes: Array, rng: Generator) -> list[Surface]:
    half_sizes = rng.uniform((8.2, 3.7, 4), (9.5, 4.8, 5.5))
    visor = blob(half_sizes, rng.uniform(3, 6)) + between_eyes + (0, rng.uniform(0.6, 1.4), rng.uniform(1, 2))
    x, z = superellipse(25, 2.3).T
    strap = tube(np.c_[8.7 * x, 5.5 - 0.8 * z, 10.8 * z + 0.5], 0.35, flatten=4)
    return [sheet(visor, plastic(rng), gloss=rng.uniform(0, 0.4)), sheet(strap, plastic(rng))]


def hand(colour: Array, rng: Generator) -> list[Surface]:
    """With the knuckles at the origin and the fingers along y."""
    grids = [
        blob((4.2, 5.3, 1.3), 2.8) - (0, 4.2, 0),
        tube(np.linspace((0, -7, 0), (0, -35, 4), 4), (2.9, 3, 3.6, 4), flatten=0.7),
    ]
    spread, curl, pointing = rng.uniform(0, 0.2), rng.uniform(0, 0.5), rng.random() < 0.2
    along = np.array([0, 0.2, 0.38, 0.45, 0.52, 0.68, 0.74, 0.8, 0.92, 0.98, 1])
    girth = np.array([1.1, 1.03, 1, 1.05, 0.96, 0.9, 0.94, 0.87, 0.8, 0.45, 0.01])
    fingers = [
        ((x, -0.5, 0), length, spread * x / 2) for x, length in ((-3, 8.5), (-1, 9.3), (1, 8.7), (3, 7))
    ]
    for number, (root, length, angle) in enumerate([*fingers, ((-3, -6, 0), 8, -rng.uniform(0.3, 1))]):
        length *= 0.35 if pointing and number else 1
        path = root + length * np.c_[along * np.sin(angle), along * np.cos(angle), -0.4 * curl * along**2]
        grids.append(tube(path, girth * rng.uniform(0.9, 1.05)))
    colour, side = colour * rng.uniform(0.85, 1.15), (rng.choice([-1, 1]), 1, 1)
    return [sheet(grid * side, colour, grain=0.2) for grid in grids]


def microphone(rng: Generator) -> list[Surface]:
    handle = tube(np.linspace((0, -1, 0), (0, -22, 4), 3), rng.uniform(0.6, 1.6))
    return [
        sheet(blob(rng.uniform(1.6, 3.2)), plastic(rng), grain=0.8),
        sheet(handle, plastic(rng), gloss=0.3),
    ]


def card(rng: Generator) -> list[Surface]:
    """Or a phone, a cup or a book."""
    half_sizes = rng.uniform((2.5, 4, 0.3), (7, 9, 1.5))
    grid = blob(half_sizes, 12) - (0, 0.7 * half_sizes[1], 0)
    return [sheet(grid, plastic(rng), pattern=rng.choice([0, 0.9]))]


def hold(
    parts: list[Surface], template: Template, vertices: Array, camera: Camera, rng: Generator
) -> list[Surface]:
    """Put something that faces z between the camera and a part of the face."""
    target = template.points(vertices, [rng.choice([57, 57, 62, 48, 54, 30, 36, 45, 19, 24])])[0]
    target = target + rng.normal((0, -1, 0), 2)
    towards = -camera.axes[2]
    nearest = (vertices[ict.FACE] @ towards)[np.linalg.norm(vertices[ict.FACE] - target, axis=1) < 9].max(
        initial=0
    )
    turn = (camera.axes.T * (1, -1, -1)) @ rotation(*rng.normal(0, (15, 8, 45)))
    return [part.moved(turn, target + towards * (nearest + 1.8 - target @ towards)) for part in parts]
