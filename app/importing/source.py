"""A file's bytes, which can be read from the start any number of times."""

import gzip
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO


class Source:
    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = file.fileno()
        self._size = os.fstat(self._descriptor).st_size

    @contextmanager
    def read(self) -> Iterator[BinaryIO]:
        """The bytes, unpacked if gzipped. A reading inside another leaves the outer one's place."""
        place = self._place()
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        try:
            with open(self._descriptor, "rb", closefd=False) as file:
                packed = file.peek(2).startswith(b"\x1f\x8b")
                yield io.BufferedReader(gzip.GzipFile(fileobj=file)) if packed else file
        finally:
            os.lseek(self._descriptor, place, os.SEEK_SET)

    def share_read(self) -> float:
        return self._place() / max(self._size, 1)

    def _place(self) -> int:
        return os.lseek(self._descriptor, 0, os.SEEK_CUR)


@contextmanager
def open_source(name: str) -> Iterator[Source]:
    """A file, or standard input for `-`."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
        if name == "-" or not file.seekable():
            # The copy has no name, so not even a crash leaves customers' addresses behind.
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            file = copy
        yield Source(file)
