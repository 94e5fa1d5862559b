"""How the project compiles: lazily, cached on disk, and without the GIL."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import types
from numba.experimental import structref

# NaN and infinity keep their meaning; only the order of sums may change.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}, "nogil": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls."""
    return numba.njit(function, cache=True, no_cfunc_wrapper=True, **_OPTIONS)


def part(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It cannot allocate, so it counts no references."""
    return numba.njit(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


@structref.register
class _BoxType(types.StructRef):
    pass


class Box(structref.StructRefProxy):
    """A named tuple of arrays held on the compiled side, where kernels read it as `box.value`.

    Passing the tuple itself would convert each of its arrays on every call.
    """

    def __new__(cls, value: tuple[Any, ...]) -> "Box":
        return _box(value)


structref.define_proxy(Box, _BoxType, ["value"])


@kernel
def _box(value: tuple[Any, ...]) -> Box:
    return Box(value)
