"""Sale prices, the sources of attributes, and what keeps clicks and sales from counting twice.

MySQL commits at every change to a table, so each step does no harm when it is repeated.
"""

import hashlib
from typing import Any

import sqlalchemy as sa
from alembic import op

from app.store.database.ddl import ID, LONG, REAL, TEXT, add_columns, create_index

revision = "0003"
down_revision = "0002"

PURCHASE = 0
REVOKED_KEY = 4


def upgrade() -> None:
    add_columns(
        "products", sale_price=REAL, sale_starts_at=LONG, sale_ends_at=LONG, attribute_sources=TEXT
    )
    add_columns("write_lock", catalogue_loaded_at=LONG)
    add_columns("list_clicks", recommendation_id=ID, link=ID)
    create_index("list_clicks_by_link", "list_clicks", "link", sparse=True)
    _rename_sales()
    _note_the_last_write()


def _note_the_last_write() -> None:
    """Version 0.1.0 kept no record of revoked keys, so a restore adds no key from before this."""
    note = {"kind": REVOKED_KEY, "name": "before-upgrade"}
    # The feed of a new store, or of a backup, has only an entry with the time 0.
    if last := _run("SELECT MAX(at) FROM changes").scalar():
        _run("DELETE FROM deletions WHERE kind = :kind AND digest = :name", **note)
        _run("INSERT INTO deletions VALUES (:kind, :name, :last, 0)", last=last, **note)


def _rename_sales() -> None:
    """An experiment knew a purchase with no order by the user id that it was sent with, which an
    export loses after a merge. It now knows it by its present owner and its row's key."""
    since = _run("SELECT MIN(started_at) FROM experiments").scalar()
    if since is None:
        return
    purchases = _run(
        "SELECT u.id, e.at, e.product_id, e.nth, e.event_id"
        " FROM users u JOIN events e ON e.user_number = u.number"
        f" WHERE e.kind = {PURCHASE} AND e.at >= :since ORDER BY u.id, e.nth DESC",
        since=since,
    )
    for owner, at, product_id, nth, event_id in purchases.all():
        new = _digest("event", owner, PURCHASE, at, product_id, nth)
        if _run("SELECT id FROM experiment_sales WHERE id = :new", new=new).first():
            continue
        aliases = _run("SELECT id FROM users WHERE merged_into = :id ORDER BY id", id=owner)
        senders = [owner, *aliases.scalars()]
        # A merge gives an id to a purchase whose key is taken, and its sale kept the older name.
        occasions = [event_id, f"{at}\0{product_id}\0{max(nth, 0)}"]
        for old in (_digest("event", who, what) for what in occasions if what for who in senders):
            rename = "UPDATE experiment_sales SET id = :new WHERE id = :old"
            if _run(rename, new=new, old=old).rowcount:
                break


def _digest(*parts: object) -> str:
    return hashlib.blake2s("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()


def _run(sql: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(sql), values)
