"""Rotations, alignment and depth maps, in the camera's axes: X image-right, Y down, Z away."""

import math

import numba
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from tracker.arrays import Array as Array
from tracker.face.rotation import rotation_matrix
from tracker.geometry import radius as radius

FAR = 1e9
Y_UP_TO_CAMERA = np.array([1, -1, -1], np.float32)
"""Multiplies the vertices of a mesh that has y up and z forward, so that it faces the camera."""


def rotation(yaw: float, pitch: float, roll: float = 0) -> Array:
    return rotation_matrix(yaw, pitch, roll)


def euler_angles(matrix: Array) -> Array:
    """Yaw, pitch and roll. Of the two solutions it is the more upright, so yaw may pass 90 degrees."""
    angles = Rotation.from_matrix(matrix).as_euler("XYZ", degrees=True)[[1, 0, 2]]
    other = (angles * (-1, 1, 1)) % 360 - 180
    return min(angles, other, key=lambda solution: np.abs(solution[1:]).sum())


def unit(vectors: Array) -> Array:
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-12)


def smoothstep(start: float | Array, end: float | Array, x: Array) -> Array:
    t = np.clip((x - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def mirror_indices(vertices: Array) -> Array:
    """Each vertex's twin on a mesh that is symmetric about x = 0."""
    return KDTree(vertices).query(vertices * (-1, 1, 1))[1]


def align(source: Array, target: Array) -> Array:
    """The rotation that best turns (N, 3) source points onto the target's."""
    return Rotation.align_vectors(target - target.mean(0), source - source.mean(0))[0].as_matrix()


@numba.njit(cache=True)
def depth_map(vertices: Array, triangles: Array, size: int) -> Array:
    """The least depth at each pixel of a square image of a projected mesh, (V, 3); FAR beside it."""
    depths = np.full((size, size), FAR, np.float32)
    for t in range(len(triangles)):
        i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, bx, cx = vertices[i, 0], vertices[j, 0], vertices[k, 0]
        ay, by, cy = vertices[i, 1], vertices[j, 1], vertices[k, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0:
            continue
        left, right = max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)), size - 1)
        for y in range(max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)), size - 1) + 1):
            for x in range(left, right + 1):
                u = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area
                v = ((y - ay) * (bx - ax) - (x - ax) * (by - ay)) / area
                if u >= 0 and v >= 0 and u + v <= 1:
                    depth = (1 - u - v) * vertices[i, 2] + u * vertices[j, 2] + v * vertices[k, 2]
                    depths[y, x] = min(depths[y, x], depth)
    return depths


def pixels_at(image: Array, points: Array) -> Array:
    """The pixel nearest to each of (N, 2 or more) points."""
    x, y = np.rint(points[:, :2]).astype(int).T
    return image[y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)]


@numba.njit(cache=True, fastmath=True)
def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """Unit normals, weighted by the triangles' areas."""
    normals = np.zeros(vertices.shape, np.float32)
    for t in range(len(triangles)):
        i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for axis, p, q in (0, 1, 2), (1, 2, 0), (2, 0, 1):
            cross = (vertices[j, p] - vertices[i, p]) * (vertices[k, q] - vertices[i, q])
            cross -= (vertices[j, q] - vertices[i, q]) * (vertices[k, p] - vertices[i, p])
            normals[i, axis] += cross
            normals[j, axis] += cross
            normals[k, axis] += cross
    for i in range(len(normals)):
        length = math.sqrt(normals[i, 0] ** 2 + normals[i, 1] ** 2 + normals[i, 2] ** 2) + 1e-12
        for axis in range(3):
            normals[i, axis] /= length
    return normals
