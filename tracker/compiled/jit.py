"""How the project compiles: lazily, cached on disk, and without the GIL."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core import types

from tracker.compiled.cache import KernelCache

# NaN and infinity keep their meaning; only the order of sums may change.
_njit: Any = numba.njit  # its annotations list only some of its options
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}, "nogil": True}
intrinsic: Any = extending.intrinsic  # callers pass no typing context, which its annotations miss

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Callable[..., Any], *, allocates: bool = True) -> Any:
    """Compile a function that Python calls."""
    compiled = _njit(function, _nrt=allocates, no_cfunc_wrapper=True, **_OPTIONS)
    compiled._cache = KernelCache(function)
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Compile a kernel that makes no arrays, and so counts no references."""
    return kernel(function, allocates=False)


class _SubkernelType(types.Dispatcher):
    """Numba would compile a function again for each integer constant that is passed to it."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, tuple(map(types.unliteral, args)), kws)


extending.register_model(_SubkernelType)(extending.models.OpaqueModel)


class _Subkernel:
    """Kernels see a function with no Python entry point, which compiles sooner. Python, as in a
    test, gets a compilation of its own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._inner = _njit(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
        self._numba_type_ = _SubkernelType(self._inner)

    @cached_property
    def _outer(self) -> Any:
        return _njit(self._function, **_OPTIONS)

    def __call__(self, *args: Any) -> Any:
        return self._outer(*args)


def subkernel(function: Callable[..., Any]) -> Any:
    """Compile a function that kernels call. It cannot allocate, so it counts no references."""
    return _Subkernel(function)


def dual(function: Function) -> Function:
    """A small function that kernels compile, and that Python runs as it stands."""
    return cast(Function, extending.register_jitable(_nrt=False, error_model="numpy")(function))
