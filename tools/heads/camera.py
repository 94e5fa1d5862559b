"""The head's pose, the lens and the lights."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tools.geometry import Y_UP_TO_CAMERA, Array, radius, rotation, unit

IMAGE_SIZE, SHADOW_SIZE, SHADOW_SPAN = 256, 128, 36.0
FACE_CENTRE = np.array([0, 0.3, 8.5], np.float32)


@dataclass(frozen=True)
class Camera:
    """A pinhole that looks at FACE_CENTRE, so that the pose is relative to the line of sight."""

    pose: Array  # (3, 3), in the camera's axes
    distance: float
    scale: float = 1  # pixels a centimetre, at FACE_CENTRE
    centre: tuple[float, float] = (0, 0)

    @property
    def axes(self) -> Array:
        """The rows are image-right, down and away, in the head's axes."""
        return (self.pose * Y_UP_TO_CAMERA).astype(np.float32)

    @property
    def position(self) -> Array:
        return FACE_CENTRE - self.distance * self.axes[2]

    def project(self, vertices: Array) -> Array:
        """(V, 3) pixels: x and y in the image, and depth beyond FACE_CENTRE."""
        view = self.axes @ vertices.T - (self.axes @ FACE_CENTRE)[:, None]
        view[:2] *= self.distance / np.maximum(self.distance + view[2], 1)
        return np.ascontiguousarray((view * self.scale + np.array([*self.centre, 0], np.float32)[:, None]).T)

    def clip_matrix(self) -> Array:
        """The same projection for OpenGL, with the image's top row first in the framebuffer."""
        focal, (x, y) = (
            2 * self.scale * self.distance / IMAGE_SIZE,
            np.add(self.centre, 0.5) * 2 / IMAGE_SIZE - 1,
        )
        near, far = max(self.distance - 50, 3), self.distance + 70
        depth = 0, 0, (far + near) / (far - near), 2 * far * near / (near - far)
        lens = np.array([(focal, 0, x, 0), (0, focal, y, 0), depth, (0, 0, 1, 0)])
        return lens @ np.vstack([np.c_[self.axes, -self.axes @ self.position], (0, 0, 0, 1)])

    def framing(self, points: Array, rng: Generator) -> "Camera":
        """The camera that puts the (68, 2) points of this unscaled one near the image's middle."""
        scale = float(rng.uniform(40, 56) / radius(points))
        skull = self.project(np.array([[0, 2, 0]], np.float32))[0, :2]
        x, y = IMAGE_SIZE / 2 - scale * (0.75 * points.mean(axis=0) + 0.25 * skull) + rng.uniform(-8, 8, 2)
        return Camera(self.pose, self.distance, scale, (x, y))


def random_pose(rng: Generator) -> tuple[Array, Array]:
    """The rotations of the head and of the shoulders, in the camera's axes."""
    yaw = rng.uniform(45, 95) if rng.random() < 0.35 else 45 * rng.random() ** 1.3
    yaw *= rng.choice([-1, 1])
    pitch = rng.uniform(-50, 50) if rng.random() < 0.35 else rng.normal(0, 12)
    pitch *= np.interp(abs(yaw), (45, 90), (1, 0.65))
    nod = pitch * rng.uniform(0.2, 0.8)  # The rest is the camera's height. They differ when the head turns.
    elevation = rotation(0, pitch - nod)
    head = elevation @ rotation(yaw, 0) @ rotation(0, nod, rng.normal(0, 5))
    twist = np.clip(yaw * rng.uniform(0, 1) + rng.normal(0, 6), -55, 55)
    return head, elevation @ rotation(yaw - twist, 0)


def random_distance(rng: Generator) -> float:
    """From a phone held close to a portrait lens."""
    return float(np.exp(rng.uniform(np.log(32), np.log(220))))


def light_view(direction: Array) -> Array:
    """The (3, 4) map to a distant light's shadow map: x and y in texels, and depth in centimetres."""
    across = unit(np.cross(direction, (0.01, 1, 0.02)))
    linear = np.array([across, np.cross(direction, across), -direction])
    linear[:2] *= SHADOW_SIZE / SHADOW_SPAN
    return np.c_[linear, (SHADOW_SIZE / 2, SHADOW_SIZE / 2, 0) - linear @ (0, -2, 3)].astype(np.float32)


def random_lights(camera: Camera, skin_colour: Array, rng: Generator) -> dict[str, Array]:
    """The uniforms of lighting.glsl: a key light that casts shadows, a rim light and the sky."""

    def direction(azimuth: float, elevation: float) -> Array:
        return rotation(0, -elevation) @ rotation(azimuth, 0) @ (0, 0, -1) @ camera.axes

    def colour(strength: float) -> Array:
        return strength * (1 + rng.normal(0, 0.07) * np.array([1, 0, -1.3]))

    key = direction(rng.normal(0, 50), rng.normal(22, 25))
    key_share = rng.choice([0.25, 0.5, 0.7, 0.88], p=[0.25, 0.35, 0.25, 0.15])
    rim = rng.uniform(0.5, 2.5) * (rng.random() < 0.25)
    # A camera's exposure follows the face, more or less.
    facing = np.clip(0.45 - 0.45 * key @ camera.axes[2], 0.25, 1)
    exposure = np.exp(rng.normal(0, 0.22)) / (key_share * facing + 0.85 * (1 - key_share))
    exposure *= np.clip(0.56 / (skin_colour.mean() + 0.01), 0.8, 2) ** rng.uniform(0.3, 1.7)
    exposure *= rng.uniform(0.15, 0.5) if rng.random() < 0.1 else 1
    return {
        "key_direction": key,
        "key_colour": colour(exposure * key_share),
        "rim_direction": direction(rng.choice([-1, 1]) * rng.uniform(95, 160), rng.uniform(-30, 10)),
        "rim_colour": colour(rim),
        "sky_direction": direction(rng.normal(0, 50), rng.normal(45, 30)),
        "sky_colour": colour(exposure * (1 - key_share)),
    }
