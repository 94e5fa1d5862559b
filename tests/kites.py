"""An asymmetric object that is no face: a kite with one bent wing, a spot and a stripe."""

import cv2
import numpy as np

OUTLINE = np.array(
    [-1.3j, 0.7 - 0.6j, 1.4 - 0.1j, 0.6 + 0.5j, 0.2 + 1.4j, -0.5 + 0.6j, -0.9 + 0.1j, -0.4 - 0.5j]
)
SPOT, STRIPE = 0.45 - 0.15j, np.array([-0.45 + 0.05j, 0.05 + 0.75j])


def clutter(rng):
    image = cv2.resize(rng.integers(30, 140, (6, 8, 3), np.uint8), (320, 240), interpolation=cv2.INTER_CUBIC)
    for _ in range(8):
        cv2.line(image, *rng.integers(0, 320, (2, 2)).tolist(), rng.integers(0, 200, 3).tolist(), 2)
    return image


def draw_kite(rng):
    shape = np.r_[OUTLINE, SPOT, STRIPE]
    shape[1:4] += 0.2j * rng.normal() * np.array([0.5, 1, 0.5])
    shape += 0.04 * (rng.normal(size=11) + 1j * rng.normal(size=11))
    size = rng.uniform(36, 50)
    placed = shape * size * np.exp(0.12j * rng.normal()) + rng.uniform(110, 210) + 1j * rng.uniform(95, 145)
    points, image = np.c_[placed.real, placed.imag], clutter(rng)
    fine = np.rint(16 * points).astype(np.int32)
    cv2.fillPoly(image, [fine[:8]], rng.integers(180, 250, 3).tolist(), cv2.LINE_AA, 4)
    cv2.circle(image, fine[8].tolist(), int(3 * size), (30, 30, 90), -1, cv2.LINE_AA, 4)
    cv2.line(image, *fine[9:].tolist(), (90, 40, 20), 5, cv2.LINE_AA, 4)
    return image, points


def write_kites(folder, count, change=np.asarray):
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for number in range(count):
        image, points = draw_kite(rng)
        cv2.imwrite(str(folder / f"{number}.png"), change(image))
        np.savetxt(folder / f"{number}.pts", points + 1, "%.2f")
    return folder
