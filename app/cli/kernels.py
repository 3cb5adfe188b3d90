"""Giving a serving process its kernels, without the memory that compiling them takes.

Numba never frees what it used to compile, so a child process fills the cache and then ends.
"""

import fcntl
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

from app.cli.children import line_to_parent, start_child
lazy from app.engine.jit import before_compiling
lazy from app.serving.state.loading import load_kernels

log = logging.getLogger(__name__)


class _NotCached(BaseException):
    """Not an Exception, so that Numba does not take it for an error in the kernel."""


@cache
def provide_kernels(data_dir: Path) -> None:
    with _without_linear_algebra():
        if _load_from_cache():
            return
        with _turn_to_compile(data_dir):
            if not _load_from_cache():
                log.info("compiling for this processor, which only the first start needs")
                _compile_in_child()
        load_kernels()  # This compiles whatever the child could not store.


def _load_from_cache() -> bool:
    def refuse() -> NoReturn:
        raise _NotCached

    with suppress(_NotCached), before_compiling(refuse):
        load_kernels()
        return True
    return False


def _compile_in_child() -> None:
    with suppress(OSError):
        process, line = start_child("app.cli.kernels")
        with process, line:
            process.wait()


@contextmanager
def _turn_to_compile(data_dir: Path) -> Iterator[None]:
    """Of several API processes, one has the kernels compiled while the others wait."""
    with ExitStack() as stack:
        with suppress(OSError):
            file = stack.enter_context((data_dir / "compiling-lock").open("a"))
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def _without_linear_algebra() -> Iterator[None]:
    """Numba imports SciPy's if it can, at a cost of 20 MB, and no list's kernel uses it."""
    name = "scipy.linalg"
    is_hidden = sys.modules.setdefault(name, None) is None  # type: ignore[arg-type]
    try:
        yield
    finally:
        if is_hidden:
            del sys.modules[name]


def _compile() -> None:
    def end_with_parent() -> None:
        line_to_parent().poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(50_000, 20, 100)
    with _without_linear_algebra():
        load_kernels()
    os._exit(0)  # The parent is waiting, and an orderly exit would take a second.


if __name__ == "__main__":
    _compile()
