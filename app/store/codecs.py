"""The JSON and the digests that some columns hold."""

import hashlib

import msgspec

from app.domain.orders import Line
from app.domain.products import Attributes

decode_items = msgspec.json.Decoder(dict[str, Line]).decode
decode_labels = msgspec.json.Decoder(tuple[str, ...]).decode
decode_attributes = msgspec.json.Decoder(Attributes).decode
decode_sources = msgspec.json.Decoder(dict[str, str]).decode
encode_items = msgspec.json.Encoder(order="deterministic").encode
"""In the order of product ids, so that an unchanged order is the same text."""


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def id_digest(name: str) -> str:
    """Stands for an id that must not be kept readable, or for a name too long to be a key."""
    return hashlib.blake2s(name.encode(), digest_size=16).hexdigest()
