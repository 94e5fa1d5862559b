"""A triangle rasteriser with a depth buffer, for where there may be no OpenGL."""

import math

import numpy as np

from tracker.arrays import Array
from tracker.compiled.jit import kernel


@kernel
def rasterise(vertices: Array, triangles: Array, colours: Array, image: Array) -> None:
    """Draw on a uint8 image the triangles that face the camera, blending their corners' colours.

    `vertices` is (V, 3): x and y in pixels, and depth.
    """
    height, width, channels = image.shape
    depths = np.full((height, width), np.inf, np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, bx, cx = vertices[a, 0], vertices[b, 0], vertices[c, 0]
        ay, by, cy = vertices[a, 1], vertices[b, 1], vertices[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not area < 0:  # anticlockwise, with y down
            continue
        left, right = max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)) + 1, width)
        for y in range(max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)) + 1, height)):
            for x in range(left, right):
                u = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) / area
                v = ((y - ay) * (bx - ax) - (x - ax) * (by - ay)) / area
                w = 1 - u - v
                if min(u, v, w) < -1e-5:
                    continue
                depth = w * vertices[a, 2] + u * vertices[b, 2] + v * vertices[c, 2]
                if depth < depths[y, x]:
                    depths[y, x] = depth
                    for k in range(channels):
                        level = w * colours[a, k] + u * colours[b, k] + v * colours[c, k]
                        image[y, x, k] = min(max(level + 0.5, 0), 255)
