"""Hair, hats and scarves: a painted scalp, and a shell that follows the skull and then hangs."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from tools import ict
from tools.geometry import Array, smoothstep, unit
from tools.heads.person import Person
from tools.heads.surface import Surface, grid_triangles
from tools.heads.template import Template

COLOURS = (0.07, 0.06, 0.06), (0.2, 0.14, 0.1), (0.38, 0.26, 0.16), (0.7, 0.57, 0.38), (0.62, 0.6, 0.58)
SKULL_CENTRE = np.array([0, 4.5, 0.5], np.float32)
AZIMUTHS = np.linspace(-180, 180, 49)
SKULL_ROWS, DROPS = 10, np.array([1.5, 3.5, 6, 9, 13, 18, 25])


class Hairdresser:
    def __init__(self, template: Template) -> None:
        self.template = template
        polar, azimuth = np.meshgrid(
            np.linspace(0.02, np.pi / 2, SKULL_ROWS), np.radians(AZIMUTHS), indexing="ij"
        )
        self.rays = np.dstack(
            [np.sin(polar) * np.sin(azimuth), np.cos(polar), np.sin(polar) * np.cos(azimuth)]
        )
        self.skull = KDTree(unit(template.neutral[ict.SKIN] - SKULL_CENTRE)).query(self.rays, 4)[1]

    def style(self, person: Person, rng: Generator) -> tuple[list[Surface], Array, Array]:
        """The shell if any, each skin vertex's centimetres inside the hairline, and the hair's colour."""
        colour = np.array(COLOURS[rng.choice(len(COLOURS), p=[0.4, 0.25, 0.15, 0.1, 0.1])])
        colour = (person.brow_colour if rng.random() < 0.3 else colour) * rng.uniform(0.6, 1.2)
        forehead = rng.uniform(9.3, 11.8)
        temple, sideburn = forehead + rng.uniform(-1.2, 0.8), rng.uniform(-0.5, 3)
        turns = 0, 30, 45, 58, 68, 77, 82, 100, 115, 140, 180
        hairline = forehead, temple, temple - 1.5, 6, sideburn + 1.5, sideburn, 3.8, 3.6, -1, -4, -5
        scalp = self.template.skin[:, 1] - np.interp(np.abs(self.template.azimuth), turns, hairline)
        scalp -= 5 * self.template.ears
        kind = rng.choice(["bald", "shaved", "short", "long", "cloth"], p=[0.04, 0.08, 0.43, 0.37, 0.08])
        if kind in ("bald", "shaved"):
            return (
                [],
                scalp - 30 * (kind == "bald"),
                (colour + person.skin_colour * rng.uniform(0, 0.6)) / 1.2,
            )

        ends = np.maximum(
            np.interp(np.abs(AZIMUTHS), turns, hairline) + rng.uniform(-0.5, 0.7), rng.uniform(2, 4.5)
        )
        hangs = kind == "long" or (kind == "cloth" and rng.random() < 0.5)
        if kind == "cloth" or rng.random() < 0.22:  # A brim, or a fringe that may be swept aside.
            fringe = rng.uniform(5.2, 9) + (kind != "cloth") * rng.normal(0, 0.04) * AZIMUTHS.clip(-60, 60)
            ends = np.minimum(ends, fringe.clip(3.5) + (kind == "cloth"))
        if hangs:
            left, right = rng.uniform(52, 105) + rng.normal(0, 5, 2)
            behind = smoothstep(-12, 12, np.maximum(AZIMUTHS - left, -AZIMUTHS - right))
            ends += behind**2 * (rng.uniform(-20, -2) - ends)
        shell = self.shell(person, ends, rng.uniform(0.5, 2.2), hangs, rng)
        inputs = shell.inputs | {"colour": colour, "gloss": rng.uniform(0.02, 0.15)}
        inputs |= {
            "ragged": rng.uniform(0.8, 3),
            "curl": rng.choice([0.1, 0.4, 1.5]),
            "grain": rng.uniform(0.6, 1.4),
        }
        if kind == "cloth":
            inputs |= {"colour": rng.uniform(0.05, 0.9) * rng.uniform(0.6, 1, 3), "ragged": 0.1, "grain": 0.2}
        return [Surface("hair", shell.vertices, shell.triangles, inputs, shell.hides)], scalp, colour

    def shell(self, person: Person, ends: Array, volume: float, hangs: bool, rng: Generator) -> Surface:
        """Hair that ends at a height for each of AZIMUTHS."""
        reach = np.linalg.norm(person.neutral[self.skull] - SKULL_CENTRE, axis=-1).mean(axis=-1)
        heights = SKULL_CENTRE[1] + reach * self.rays[..., 1]
        lumps = 1 + 0.2 * np.sin(self.rays @ rng.normal(0, 3, (3, 3)) + rng.uniform(0, 6, 3)).sum(axis=-1)
        thickness = 0.25 + volume * lumps * smoothstep(-1, 4.5, heights - ends)
        cap = SKULL_CENTRE + self.rays * (reach + thickness)[..., None]
        flare = rng.uniform(-0.08, 0.12) if hangs else -0.2
        curtain = cap[-1] + DROPS[:, None, None] * (flare * self.rays[-1] + (0, -1, -0.1 * hangs))
        vertices = np.concatenate([cap, curtain]).reshape(-1, 3)
        rows = SKULL_ROWS + len(DROPS)
        slant = np.hypot(1, 0.5 * np.gradient(ends))  # So that a steep edge is as ragged as a level one.
        length = (vertices[:, 1] - np.tile(ends, rows)) / np.tile(slant, rows)
        triangles = grid_triangles(rows, len(AZIMUTHS))
        triangles = triangles[length[triangles].max(axis=1) > -1]
        along = np.r_[np.linspace(0, 15, SKULL_ROWS), 15 + DROPS]
        chart = np.dstack(np.meshgrid(np.radians(AZIMUTHS) * 10, along)).reshape(-1, 2) + rng.uniform(
            0, 50, 2
        )
        inputs = {"chart": chart, "coords": length[:, None] * (1, 0, 0, 0)}
        return Surface("hair", vertices, triangles, inputs, triangles[length[triangles].mean(axis=1) > 0.5])
