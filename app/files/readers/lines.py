"""Lets several readers go through one temporary file at once, each at its own position."""

import io
import os
from typing import IO, Any


class _OwnPosition(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._position = descriptor, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._descriptor, [buffer], self._position)
        self._position += count
        return count


def reopened(file: IO[str]) -> IO[str]:
    """The file from its start. It has no name by which `open` could open it again."""
    return io.TextIOWrapper(io.BufferedReader(_OwnPosition(file.fileno())), "utf-8", newline="")
