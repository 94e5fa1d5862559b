"""What every figure shares. matplotlib is optional, so importing this without it explains how to get it."""

import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np

from tracker.arrays import Array
from tracker.errors import TrackerError
from tracker.model.scheme import Scheme

try:
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Ellipse as Ellipse
except ImportError as error:
    raise TrackerError("drawing figures needs matplotlib: pip install matplotlib") from error

BLUE, RED, GREEN, YELLOW, GREY = "#2667b0", "#d1422f", "#2fc46b", "#ffd21f", "#9aa0a6"
FORMATS = (".png", ".svg", ".pdf", ".jpg")


def panels(rows: int, columns: int, width: float = 4.0, height: float = 3.4) -> tuple[Figure, Any]:
    """A figure, and its flat array of axes, each of that size in inches."""
    figure = Figure((columns * width, rows * height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def as_picture(axes: Any, title: str = "") -> None:
    """Image coordinates: square pixels, y down and no ticks."""
    axes.set_aspect("equal")
    axes.yaxis.set_inverted(True)
    axes.set_axis_off()
    axes.set_title(title, fontsize=10, parse_math=False)


def draw_shape(axes: Any, points: Array, scheme: Scheme, colour: str) -> None:
    axes.add_collection(LineCollection(list(points[scheme.edges]), colors=colour, linewidths=1))
    axes.plot(*points.T, ".", color=colour, markersize=3)


def draw_image(axes: Any, image: Array, **options: Any) -> None:
    """Show a uint8 grey or BGR image."""
    axes.imshow(np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3))[..., ::-1], **options)


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise TrackerError(f"cannot draw to {path}: end its name with {', '.join(FORMATS)}")


def save(figure: Figure, target: Path | IO[bytes]) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file's name in a script that the font lacks
        figure.savefig(target, dpi=110)
