"""Giving freed memory back to the system."""

import ctypes


def release_freed_memory() -> None:
    """glibc would keep it for small allocations, which may never come."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
