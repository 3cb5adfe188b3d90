"""How a function becomes machine code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "boundscheck": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel runs without the GIL.

    Sums may be reordered, while infinities and NaN keep their meaning. Indexes are not checked.
    """
    compiled = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of kernels, compiled into each of them. Python cannot call it."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)
