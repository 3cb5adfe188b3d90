"""How a function becomes machine code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel runs without the GIL.

    Sums may be reordered, while infinities and NaN keep their meaning. Indexes are not checked.
    """
    compiled = numba.njit(
        cache=True,
        nogil=True,
        fastmath={"reassoc", "contract", "arcp", "nsz"},
        boundscheck=False,
        error_model="numpy",
    )(function)
    return cast(Function, compiled)
