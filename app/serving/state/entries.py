"""Each product's texts, packed to take little memory."""

from array import array

import numpy as np
from msgspec import Struct, msgpack

from app.domain.products import Product
from app.serving.state.slots import Slots


class CatalogueEntry(Struct, frozen=True, gc=False, array_like=True):
    """The texts that lists and pages show. Descriptions and attributes are not kept."""

    title: str | None = None
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    brand: str | None = None
    sku: str | None = None
    url: str | None = None
    image_url: str | None = None

    @property
    def paths(self) -> set[str]:
        """Its categories as `max_per_category` counts them: whole, and in any letter case."""
        return set(map(str.casefold, self.categories))


NO_ENTRY = CatalogueEntry()
_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(CatalogueEntry).decode


class CatalogueEntries:
    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._by_path: dict[str, array[int]] = {}

    def __getitem__(self, slot: int) -> CatalogueEntry:
        packed = self._packed[slot]
        return _decode(packed) if packed else NO_ENTRY

    def grow(self, size: int) -> None:
        self._packed += [b""] * (size - len(self._packed))

    def with_path(self, path: str) -> Slots:
        return Slots(np.array(self._by_path[path], np.int32))

    def set(self, slot: int, product: Product) -> bool:
        """Returns whether the entry changed."""
        entry = CatalogueEntry(
            title=product.title,
            categories=product.categories,
            tags=product.tags,
            brand=product.brand,
            sku=product.sku,
            url=product.url,
            image_url=product.image_url,
        )
        packed = _encode(entry)
        if packed == self._packed[slot]:
            return False
        before, after = self[slot].paths, entry.paths
        for path in before - after:
            self._by_path[path].remove(slot)
        for path in after - before:
            self._by_path.setdefault(path, array("i")).append(slot)
        # The encoder's result may keep its spare room, and a copy has none.
        self._packed[slot] = bytes(memoryview(packed))
        return True
