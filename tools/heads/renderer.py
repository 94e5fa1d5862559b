"""Draw surfaces with OpenGL, through EGL. Mesa's software rasteriser is enough."""

from pathlib import Path
from typing import Any

import cv2
import moderngl
import numpy as np

from tools.geometry import Array, vertex_normals
from tools.heads.camera import IMAGE_SIZE
from tools.heads.surface import Surface

SHADERS = Path(__file__).parent / "shaders"
CANVAS_SIZE = 2 * IMAGE_SIZE
"""In software, supersampling takes half the time of multisampling."""
CLOSED, OPEN, TRANSLUCENT = ("skin", "eye", "mouth"), ("solid",), ("lashes", "hair", "lens")
"""Fragment shaders, in the order of drawing. Only the outside of a closed surface is ever seen."""
TEXTURES = "photo", "wrinkles", "background", "noise", "shadow"
ATTRIBUTES = {"position": 3, "normal": 3, "colour": 3, "occlusion": 1, "coords": 4, "chart": 2}


class Renderer:
    def __init__(self) -> None:
        settings: dict[str, Any] = {"standalone": True, "backend": "egl"}
        self.context = moderngl.create_context(330, **settings)
        self.canvas = self.context.simple_framebuffer((CANVAS_SIZE, CANVAS_SIZE))
        self.programs = {name: self.compile(name) for name in CLOSED + OPEN + TRANSLUCENT}
        self.textures: dict[str, moderngl.Texture] = {}
        white = np.random.default_rng(0).normal(size=(128, 128, 3)).astype(np.float32)
        noise = cv2.GaussianBlur(np.tile(white, (3, 3, 1)), (0, 0), 1)[128:256, 128:256]
        self.load("noise", (128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8))

    def compile(self, name: str) -> moderngl.Program:
        def source(*files: str) -> str:
            return "#version 330\n" + "".join((SHADERS / file).read_text() for file in files)

        program = self.context.program(
            source("lighting.glsl", "surface.vert"), source("shading.glsl", f"{name}.frag")
        )
        set_uniforms(program, {texture: unit for unit, texture in enumerate(TEXTURES)})
        return program

    def load(self, name: str, image: Array) -> None:
        """Replace one of TEXTURES with an image of bytes or floats."""
        if name in self.textures:
            self.textures[name].release()
        height, width, channels = np.atleast_3d(image).shape
        kind = "f1" if image.dtype == np.uint8 else "f4"
        self.textures[name] = self.context.texture((width, height), channels, image.tobytes(), dtype=kind)
        self.textures[name].use(TEXTURES.index(name))

    def render(self, surfaces: list[Surface], uniforms: dict[str, Any]) -> Array:
        """An RGBA image, with premultiplied alpha."""
        self.canvas.use()
        self.canvas.clear()
        self.context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        for name, program in self.programs.items():
            set_uniforms(program, uniforms | {"two_sided": name not in CLOSED})
            flags = moderngl.BLEND if name in TRANSLUCENT else 0 if name in OPEN else moderngl.CULL_FACE
            self.context.enable_only(moderngl.DEPTH_TEST | flags)
            self.context.front_face = "cw"  # The image is upside down to OpenGL.
            for surface in surfaces:
                if surface.shader == name:
                    self.draw(program, surface)
        pixels = np.frombuffer(self.canvas.read(components=4), np.uint8).reshape(CANVAS_SIZE, CANVAS_SIZE, 4)
        return cv2.resize(pixels, (IMAGE_SIZE, IMAGE_SIZE), interpolation=cv2.INTER_AREA)

    def draw(self, program: moderngl.Program, surface: Surface) -> None:
        vertices = np.ascontiguousarray(surface.vertices, np.float32)
        inputs = {"position": vertices, "normal": vertex_normals(vertices, surface.triangles), "occlusion": 1}
        inputs |= surface.inputs
        set_uniforms(program, {name: value for name, value in inputs.items() if name not in ATTRIBUTES})
        content = []
        for name, width in ATTRIBUTES.items():
            if name in program:
                values = np.ascontiguousarray(inputs[name], np.float32)
                layout = f"{width}f/r" if values.size == width else f"{width}f"
                content.append((self.context.buffer(values), layout, name))
        indices = self.context.buffer(surface.triangles)
        array = self.context.vertex_array(program, content, indices)
        array.render(vertices=surface.triangles.size)
        array.release()
        for buffer in indices, *(buffer for buffer, _, _ in content):
            buffer.release()


def set_uniforms(program: moderngl.Program, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if isinstance(uniform := program.get(name, None), moderngl.Uniform):
            uniform.write(np.asarray(value, "i4" if name in TEXTURES else "f4").tobytes("F"))
