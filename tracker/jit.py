"""How the project compiles: lazily, cached on disk, and without the GIL."""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import numba
from numba.core import event, types
from numba.experimental import structref

# NaN and infinity keep their meaning; only the order of sums may change.
_njit: Any = numba.njit  # its annotations list only some of its options
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}, "nogil": True}


def _skip_blas_probe() -> None:
    """Numba imports SciPy's linear algebra only to see if it is there: a tenth of our start-up time."""
    if (probed := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[probed] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[probed]


_skip_blas_probe()


class _Notice(event.Listener):
    """Says once that the wait is a compilation. Loading from the cache raises no such event."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("tracker."):
            self.said = True
            logging.getLogger(__name__).info(
                "Compiling for this processor. It happens once, and takes a few seconds."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls."""
    compiled = _njit(function, no_cfunc_wrapper=True, **_OPTIONS)
    with suppress(RuntimeError):  # neither the package nor the user's cache folder can be written to
        compiled.enable_caching()
    return compiled


def part(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It cannot allocate, so it counts no references."""
    return _njit(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


@structref.register
class _BoxType(types.StructRef):
    pass


class Box(structref.StructRefProxy):
    """A named tuple of arrays held on the compiled side, where kernels read it as `box.value`.

    Passing the tuple itself would convert each of its arrays on every call.
    """

    value: Any

    def __new__(cls, value: tuple[Any, ...]) -> "Box":
        return _box(value)


structref.define_proxy(Box, _BoxType, ["value"])


@kernel
def _box(value: tuple[Any, ...]) -> Box:
    return Box(value)
