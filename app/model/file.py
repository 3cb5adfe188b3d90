"""A tree of frozen dataclasses and arrays as one safetensors file, which is mapped, not read.

The arrays are the tensors. Everything else is JSON in the metadata, with each array replaced by
its tensor's name.
"""

import hashlib
import mmap
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from app.model.lists import PIPELINES
from app.model.model import Model

_LAYOUT = [each.rows for each in PIPELINES.values()], msgspec.inspect.type_info(Model)
FORMAT = hashlib.sha256(repr(_LAYOUT).encode()).hexdigest()[:16]
"""Changes with the features and the model's fields. A model of another format is retrained."""

_KINDS = {"F": "float", "I": "int", "U": "uint", "B": "bool"}


class Unreadable(Exception):
    """The file is damaged, or was written by another version."""


def to_bytes(tree: object) -> bytes:
    """Raises ValueError rather than store a value that is not finite."""
    tensors: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> Any:
        if not np.isfinite(value).all():
            raise ValueError("training produced a value that is not finite")
        if isinstance(value, np.generic):
            return value.item()
        name = str(len(tensors))
        tensors[name] = np.ascontiguousarray(value)
        return name

    outline = msgspec.json.encode(tree, enc_hook=set_aside).decode()
    return safetensors.numpy.save(tensors, {"format": FORMAT, "outline": outline})


def from_file[Tree](path: Path, kind: type[Tree]) -> Tree:
    try:
        with path.open("rb") as file:
            # A private mapping shares its pages between processes as a read-only one does, and
            # its arrays have the type that the kernels were compiled for in training.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        start = 8 + int.from_bytes(mapped[:8], "little")
        header = msgspec.json.decode(mapped[8:start])
        if header["__metadata__"]["format"] != FORMAT:
            raise ValueError("another format")

        def view(_: type, name: str) -> np.ndarray:
            tensor = header[name]
            dtype = _KINDS[tensor["dtype"][0]] + tensor["dtype"].lstrip("FIUBOL")
            return np.ndarray(tensor["shape"], dtype, mapped, start + tensor["data_offsets"][0])

        return msgspec.json.decode(header["__metadata__"]["outline"], type=kind, dec_hook=view)
    except (ValueError, KeyError, TypeError, msgspec.MsgspecError) as error:
        raise Unreadable(f"the stored model cannot be read ({error})") from error
