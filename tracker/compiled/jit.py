"""How the project compiles: lazily, cached on disk, and without the GIL."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numba
from numba.core import types
from numba.experimental import structref

from tracker.compiled.cache import KernelCache

# NaN and infinity keep their meaning; only the order of sums may change.
_njit: Any = numba.njit  # its annotations list only some of its options
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}, "nogil": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls."""
    compiled = _njit(function, no_cfunc_wrapper=True, **_OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


class _Subkernel:
    """Kernels see a function with no Python entry point, which compiles sooner. Python, as in a
    test, gets a compilation of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._inner = _njit(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
        self._numba_type_ = types.Dispatcher(self._inner)

    @cached_property
    def _outer(self) -> Any:
        return _njit(self._function, **_OPTIONS)

    def __call__(self, *args: Any) -> Any:
        return self._outer(*args)


def subkernel(function: Callable[..., Any]) -> Any:
    """Compile a function that kernels call. It cannot allocate, so it counts no references."""
    return _Subkernel(function)


@structref.register
class _HandleType(types.StructRef):
    pass


class Handle(structref.StructRefProxy):
    """A named tuple of arrays held on the compiled side, where kernels read it as `handle.value`.

    Passing the tuple itself would convert each of its arrays on every call.
    """

    value: Any

    def __new__(cls, value: tuple[Any, ...]) -> "Handle":
        return _handle(value)


structref.define_proxy(Handle, _HandleType, ["value"])


@kernel
def _handle(value: tuple[Any, ...]) -> Handle:
    return Handle(value)


def bind(function: Any, handle: Handle, *constants: bool | float) -> Callable[[], Any]:
    """A kernel with its arguments fixed. A call then skips finding their types, which is most of its cost."""
    arguments = handle, *constants
    return partial(function.compile(tuple(map(numba.typeof, arguments))), *arguments)
