"""How a function becomes machine code, and where that code is kept."""

import hashlib
import os
import pickle
import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

_APP = Path(__file__).parents[1]
_CONFIGURED_CACHE = numba.config.CACHE_DIR
_IMPORT = re.compile(rb"^from (app\.[\w.]+) import", re.MULTILINE)
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel runs without the GIL.

    Sums may be reordered, and indexes are checked only under NUMBA_BOUNDSCHECK=1. A kernel may
    use functions and constants of its own file, and those that it imports by name from `app`.
    """
    numba.config.CACHE_DIR = _cache_folder(function.__module__)
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of kernels, compiled into each of them. Python cannot call it."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def before_compiling(hear: Callable[[], object]) -> AbstractContextManager[object]:
    """Calls `hear` whenever code that is not in the cache is about to be compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            hear()

        def on_end(self, _: object) -> None:
            pass

    return cast(AbstractContextManager[object], event.install_listener("numba:compile", Listener()))


@cache
def _cache_folder(module: str) -> str:
    """A folder named after the source code that the module depends on, cleared of damaged files.

    Numba notices a change to a kernel's own file, but not to a file that the kernel calls.
    """
    digest = _digest(module)[:16]
    default = _APP / "__pycache__" if os.access(_APP, os.W_OK) else "~/.cache/alsobought"
    family = module + ("-checked-" if numba.config.BOUNDSCHECK else "-code-")
    folder = Path(os.path.expanduser(_CONFIGURED_CACHE or default), family + digest)
    for outdated in set(folder.parent.glob(family + "*")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
    for path in folder.glob("*/*.nb[ic]"):
        # Numba compiles again when a file is missing, but fails on one that a crash cut short.
        with suppress(OSError):
            if not path.read_bytes().endswith(pickle.STOP):
                path.unlink()
    return str(folder)


def _digest(module: str) -> str:
    """Of the module's source code, and of all that it imports from `app`, however indirectly."""
    modules = [module]
    for each in modules:
        modules += [name for name in _read(each)[1] if name not in modules]
    return hashlib.sha256(b"".join(_read(each)[0] for each in modules)).hexdigest()


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A digest of one module's source code, and the modules that it imports from."""
    path = _APP.parent.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    return hashlib.sha256(source).digest(), sorted(set(map(bytes.decode, _IMPORT.findall(source))))
