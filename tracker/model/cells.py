"""The layout of gradient orientation cells, which stored weights depend on."""

CELL = 4
"""The distance between cells, in pixels."""
DIRECTIONS = 8


def cell_count(width: int, height: int) -> int:
    """The number of values that describe an image of this size."""
    return DIRECTIONS * (height // CELL - 1) * (width // CELL)
