"""Piecewise-affine warps in OpenGL 3.3 core, after appendix B of Stegmann's report.

Analysis and synthesis are one pass: upload an image, draw the mesh with the other mesh as its texture
coordinates, and read the pixels back. Rows stay in memory order throughout, so nothing is flipped.
"""

from pathlib import Path
from typing import Any

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.gl.context import GL, link_program, open_context, renderer_name, vertex_array
from tracker.warp.frame import ReferenceFrame

_LAYOUTS = {2: GL.GL_RED, 3: GL.GL_RGB}  # by an image's dimensions; channels keep their order
_TYPES = {"B": GL.GL_UNSIGNED_BYTE, "H": GL.GL_UNSIGNED_SHORT, "f": GL.GL_FLOAT}
_STORAGE = {
    "B": {2: GL.GL_R8, 3: GL.GL_RGBA8},
    "H": {2: GL.GL_R16, 3: GL.GL_RGBA16},
    "f": {2: GL.GL_R32F, 3: GL.GL_RGBA32F},
}
_WHITE = {"B": 255.0, "H": 65535.0, "f": 1.0}  # what a shader sees as 1
_WORTH_CROPPING = 400 * 400  # below this many pixels, an upload costs less than finding the mesh's box


class _Surface:
    """A texture with a framebuffer. It only grows, so a size that changes each frame allocates nothing."""

    def __init__(self, storage: int) -> None:
        self.storage, self.width, self.height = storage, 0, 0
        self.texture, self.framebuffer = int(GL.glGenTextures(1)), int(GL.glGenFramebuffers(1))

    def reserve(self, height: int, width: int) -> None:
        if width <= self.width and height <= self.height:
            return
        limit = GL.glGetIntegerv(GL.GL_MAX_TEXTURE_SIZE)
        if max(width, height) > limit:
            raise TrackerError(f"this OpenGL warps at most {limit} pixels a side: use the software warper")
        self.width, self.height = max(width, self.width), max(height, self.height)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.texture)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
        GL.glTexImage2D(
            GL.GL_TEXTURE_2D, 0, self.storage, self.width, self.height, 0, GL.GL_RED, GL.GL_FLOAT, None
        )
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.framebuffer)
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, self.texture, 0)

    def upload(self, image: Array) -> None:
        image = np.ascontiguousarray(image)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.texture)
        GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, *_describe(image))


class OpenGLWarper:
    """A `Warper` in the current context, or else in one of its own with no window."""

    name = "opengl"

    def __init__(self) -> None:
        self._context = open_context()
        self._surfaces: dict[tuple[str, int], _Surface] = {}
        with self._context.current():
            self.renderer = renderer_name()
            self._array, self._buffer = vertex_array(4, 4, 4)
            self._program = link_program(Path(__file__).parent / "shaders" / "warp")
            self._sizes = GL.glGetUniformLocation(self._program, "sizes")
            self._gain = GL.glGetUniformLocation(self._program, "gain")

    def analyse(self, image: Array, frame: ReferenceFrame, vertices: Array) -> Array:
        if image.shape[0] * image.shape[1] > _WORTH_CROPPING:
            box, vertices = _crop(image, vertices)
            image = image[box]
        texture = np.empty((frame.height, frame.width, *image.shape[2:]), np.float32)
        corners = np.concatenate([frame.vertices, vertices], axis=1, dtype=np.float32)[frame.triangles]
        self._warp(image, texture, corners, over=False)
        texture[~frame.mask] = 0
        return texture

    def synthesise(self, texture: Array, frame: ReferenceFrame, vertices: Array, background: Array) -> Array:
        box, vertices = _crop(background, vertices)
        image, part = background.copy(), background[box].copy()
        corners = np.concatenate([vertices, frame.vertices], axis=1, dtype=np.float32)[frame.triangles]
        self._warp(np.clip(texture, 0, 255, dtype=np.float32), part, corners, over=True)
        image[box] = part
        return image

    def _warp(self, source: Array, target: Array, corners: Array, *, over: bool) -> None:
        """Draw `source` into `target`, or `over` it. `corners` is (T, 3, 4): x, y in target and source."""
        (height, width), rows = target.shape[:2], corners.repeat(3, axis=0)
        with self._context.current():
            GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
            GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)
            read, drawn = self._surface("source", source), self._surface("target", target)
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, drawn.framebuffer)
            if over:
                drawn.upload(target)
            else:
                GL.glClearBufferfv(GL.GL_COLOR, 0, (GL.GLfloat * 4)())
            read.upload(source)
            GL.glViewport(0, 0, width, height)
            GL.glUseProgram(self._program)
            GL.glUniform4f(self._sizes, width, height, source.shape[1], source.shape[0])
            GL.glUniform1f(self._gain, _WHITE[source.dtype.char] / _WHITE[target.dtype.char])
            GL.glBindVertexArray(self._array)
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, self._buffer)
            GL.glBufferData(GL.GL_ARRAY_BUFFER, rows.nbytes, rows, GL.GL_STREAM_DRAW)
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, len(rows))
            GL.glReadPixels(0, 0, *_describe(target))

    def _surface(self, role: str, image: Array) -> _Surface:
        key = role, _STORAGE[image.dtype.char][image.ndim]
        if key not in self._surfaces:
            self._surfaces[key] = _Surface(key[1])
        self._surfaces[key].reserve(*image.shape[:2])
        return self._surfaces[key]


def _describe(image: Array) -> tuple[int, int, int, int, Any]:
    """The arguments that end each of OpenGL's pixel transfers."""
    return image.shape[1], image.shape[0], _LAYOUTS[image.ndim], _TYPES[image.dtype.char], image


def _crop(image: Array, vertices: Array) -> tuple[tuple[slice, slice], Array]:
    """The part of an image that a mesh touches, never empty, and the mesh's vertices within that part."""
    inside = np.clip(np.nan_to_num(vertices), 0, (image.shape[1] - 1, image.shape[0] - 1)).astype(int)
    (left, top), (right, bottom) = inside.min(0), inside.max(0) + 2
    return (slice(top, bottom), slice(left, right)), vertices - (left, top)
