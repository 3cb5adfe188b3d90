"""Opens a file, and tells its format from its first bytes."""

import gzip
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO

import chardet

from app.domain.errors import Problem
from app.domain.values import shown
from app.files.readers.delimited import delimited_table
from app.files.readers.records import feed_table, json_table
from app.files.readers.table import FileTable
from app.files.readers.workbooks import SIGNATURES, sheet_tables

_IS_XML = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*<\0?[?!rf]").match


@contextmanager
def open_tables(
    name: str, known: Collection[str], header: Sequence[str] = ()
) -> Iterator[list[FileTable]]:
    """The tables in a file, or in standard input for `-`. Only a workbook can hold several."""
    with ExitStack() as stack:
        # The copies have no name, so not even a crash leaves customers' addresses behind.
        data = stack.enter_context(tempfile.TemporaryFile())
        _unpack(sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb")), data)
        start = data.read(1_000)
        data.seek(0)
        if start.startswith(SIGNATURES):
            yield sheet_tables(data, known, header)
        elif _IS_XML(start):
            yield [feed_table(data)]
        else:
            text = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline=""))
            remark = _decode(data, text)
            opening = "".join(text.read(1_000).split())
            if opening.startswith(('{"', '[{"')):
                table = json_table(text, is_list=opening[0] == "[")
            else:
                table = delimited_table(text, known, header)
            yield [replace(table, remark=remark)]


def _unpack(source: IO[bytes], copy: IO[bytes]) -> None:
    buffered = io.BufferedReader(source)  # type: ignore[type-var]
    is_packed = buffered.peek(2).startswith(b"\x1f\x8b")
    shutil.copyfileobj(gzip.GzipFile(fileobj=buffered) if is_packed else buffered, copy)
    copy.seek(0)


def _decode(data: IO[bytes], text: IO[str]) -> str | None:
    """Write the text as UTF-8, and give a remark if its encoding was only a guess."""
    # Only lines beyond ASCII tell encodings apart, and the first may be far down the file.
    sample = b"".join(islice((line for line in data if not line.isascii()), 1_000))
    data.seek(0)
    start = data.read(10_000)
    if b"\0" in start:  # UTF-16 cannot be cut into lines before it is decoded.
        sample = start
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"]
    if encoding is None:
        raise Problem("is not text or a workbook; give CSV, TSV, JSON Lines, XML, xlsx or xls")
    data.seek(0)
    with io.TextIOWrapper(data, encoding, newline="") as decoded:
        shutil.copyfileobj(decoded, text, 1 << 20)
    text.seek(0)
    if encoding.lower().startswith("utf"):
        return None
    words = re.findall(r"[^\s,;]+", sample.decode(encoding, "replace"))
    example = next((word for word in words if not word.isascii()), "")
    return f"read as {encoding}; if {shown(example)} looks wrong, save it as UTF-8 and import again"
