"""Draw some rows of a label table on one sheet. Hidden points are red, and pupils yellow."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from tools import table
from tools.geometry import Array

SUBPIXEL_BITS = 4


def draw(labels: table.Table, row: int, folder: Path, size: int, *, points: bool = True) -> Array:
    image = np.asarray(cv2.imread(str(folder / labels["images"][row])))
    scale = size / len(image)
    tile = cv2.resize(image, (size, size), interpolation=cv2.INTER_CUBIC)
    colours = [(0, 255 * seen, 255 * (1 - seen)) for seen in labels["visibility"][row].tolist()]
    marks = np.vstack([labels["points"][row], labels["pupils"][row]])
    for mark, colour in zip(marks, colours + [(0, 255, 255)] * 2, strict=True):
        if points and np.isfinite(mark).all():
            x, y = (((mark + 0.5) * scale - 0.5) * 2**SUBPIXEL_BITS).astype(int)
            cv2.circle(tile, (x, y), 22, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)
    return tile


def sheet(tiles: list[Array], columns: int) -> Array:
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--points", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    labels = table.read([arguments.table])
    rows = range(len(labels["images"]))[arguments.first :][: arguments.count]
    tiles = [draw(labels, row, arguments.table.parent, 256, points=arguments.points) for row in rows]
    cv2.imwrite(str(arguments.output), sheet(tiles, 6))


if __name__ == "__main__":
    main()
