"""Giving freed memory back to the system."""

import ctypes
import mmap
import re
from contextlib import suppress
from pathlib import Path

_MAPPING = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) (\S+) ([^\n]*).*?^Anonymous: +(\d+).*?^Swap: +(\d+)",
    re.MULTILINE | re.DOTALL,
)


def release_freed_memory() -> None:
    """glibc would keep it for small allocations, which may never come."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def release_library(name: str) -> None:
    """Stops holding a library's code, so that Linux may drop it. What runs again is mapped again.

    A part that may differ from the file, as the loader's relocations do, is left alone.
    """
    with suppress(OSError):
        mappings = _MAPPING.findall(Path("/proc/self/smaps").read_bytes())
        for start, end, rights, file, changed, swapped in mappings:
            if name.encode() in file and b"w" not in rights and changed == swapped == b"0":
                first, last = int(start, 16), int(end, 16)
                span = ctypes.c_void_p(first), ctypes.c_size_t(last - first)
                ctypes.CDLL(None).madvise(*span, mmap.MADV_DONTNEED)
