"""Writing products."""

from collections.abc import Sequence
from itertools import starmap

from msgspec.structs import asdict, replace
from sqlalchemy import bindparam, func, select

from app.domain.errors import Invalid
from app.domain.orders import deleted_revision, is_stale
from app.domain.products import MOST_ANCESTORS, Product, ProductChange, ProductDeletion, changed
from app.domain.values import DAY, shown
from app.store.codecs import as_json
from app.store.database.dialects import Row, among
from app.store.reads.catalogue import PRODUCT_COLUMNS, product_of, read_parents
from app.store.tables import products, write_lock
from app.store.writes.transaction import WriteTransaction

_STORED = select(products.c.revision, *PRODUCT_COLUMNS).where(among(products.c.id))
_CHILDREN = select(products.c.id).where(
    among(products.c.parent_id), products.c.parent_id.is_not(None)
)
_COLUMN_NAMES = products.c.keys()
_COUNT_UP_TO = select(func.count()).select_from(
    select(products.c.id).limit(bindparam("most")).subquery()
)
_LOADED_AT = select(write_lock.c.catalogue_loaded_at)
_MARK_LOADED = write_lock.update().values(catalogue_loaded_at=bindparam("now"))


def write_products(
    write: WriteTransaction, records: Sequence[ProductChange | ProductDeletion]
) -> None:
    ids = {record.product_id for record in records}
    stored: dict[str, tuple[Product, int | None]] = {}
    for revision, *cells in write.session.rows(_STORED, keys={*ids, "0"}):
        product = product_of(cells)
        stored[product.product_id] = product, revision
    zero_exists = "0" in ids or "0" in stored
    written, reparented, arrived = {}, set(), set()
    for record in records:
        was = held, revision = stored.get(record.product_id, (None, None))
        if isinstance(record, ProductDeletion):
            # The fields stay, since a deleted variant's sales still belong to its parent.
            product = replace(held or Product(record.product_id), deleted=True)
            revision = deleted_revision(revision, write.now)
        elif is_stale(record.revision, revision, write.now):
            continue
        elif held and held.deleted and not (write.is_live and record.fields.get("title")):
            # A file may be of any age, and a stock feed goes on naming a product for a while.
            write.ignored.append(record)
            continue
        else:
            product, revision = changed(held, record, zero_exists), record.revision or revision
            if held is None or held.deleted:
                arrived.add(record.product_id)
        if (product, revision) != was:
            stored[record.product_id] = written[record.product_id] = product, revision
            if product.parent_id not in (None, held and held.parent_id):
                reparented.add(record.product_id)
    undated = [written[each][0] for each in arrived if written[each][0].created_at is None]
    if not _is_first_load(write, undated, len(ids)):
        for product in undated:
            dated = replace(product, created_at=write.now)
            written[product.product_id] = dated, written[product.product_id][1]
    write.session.upsert(products, list(starmap(_row, written.values())))
    write.changes.products.update(written)
    _check_depth(write, reparented)


def _is_first_load(write: WriteTransaction, arrived: list[Product], batch_size: int) -> bool:
    """Whether the shop is sending its existing catalogue, so that these products are not new.

    A load begins with a write that more than doubles the catalogue, and its later batches may take
    a day. One product alone, or a few among many known ones, has just been added to the shop.
    """
    if len({each.parent_id or each.product_id for each in arrived}) < 2:
        return False
    ((held,),) = write.session.rows(_COUNT_UP_TO, most=len(arrived))
    if held < len(arrived):
        write.session.run(_MARK_LOADED, now=write.now)
        return True
    ((loaded_at,),) = write.session.rows(_LOADED_AT)
    return 2 * len(arrived) > batch_size and 0 <= write.now - (loaded_at or 0) < DAY


def _check_depth(write: WriteTransaction, reparented: set[str]) -> None:
    """Refuses a chain of parents that these products' new parents have made too long."""
    family, generation = set(reparented), reparented
    for _ in range(MOST_ANCESTORS):
        if generation:
            generation = {child for (child,) in write.session.rows(_CHILDREN, keys=generation)}
            generation -= family
            family |= generation
    parents = read_parents(write.session, family)
    for product_id in sorted(family):
        chain = [product_id]
        while (parent := parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
            if len(chain) > MOST_ANCESTORS + 1:
                raise Invalid(
                    f"product {shown(product_id)} would have over {MOST_ANCESTORS} levels of "
                    "parents; give each variant the product that it is a variant of",
                    "parent_id",
                )


def _row(product: Product, revision: int | None) -> Row:
    cells = asdict(product) | {
        "id": product.product_id,
        "categories": as_json(product.categories),
        "tags": as_json(product.tags),
        "attributes": as_json(product.attributes) if product.attributes else None,
        "attribute_sources": as_json(sources) if (sources := product.attribute_sources) else None,
        "available": int(product.available),
        "deleted": int(product.deleted),
        "is_missing": int(product.is_missing),
        "revision": revision,
    }
    return [cells[name] for name in _COLUMN_NAMES]
