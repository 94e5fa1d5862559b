"""The limits that several packages share. Nothing heavy is imported, so that `--help` can use them."""

import os

MAX_SIDE = 16384
"""The longest side of an image that can be fitted."""
MAX_PIXELS = MAX_SIDE**2
"""The largest image that is decoded."""


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
