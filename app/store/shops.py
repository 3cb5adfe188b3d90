"""The shops that an installation hosts beside its main one, and the way into their stores."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import bindparam, inspect, select

from app.domain.errors import NotFound, Problem, StoreError
from app.domain.values import shown
from app.store.database import Database, Session
from app.store.database.hosted import HostedDatabase, HostedFile, HostedTables
from app.store.database.sqlite_file import read_mark
from app.store.migrate import SCHEMA, migrate, stored_schema
from app.store.tables import shop_settings, shops

FOLDER = "shops"
FILE = "alsobought.db"
LONGEST_NAME = 63


class MissingStore(StoreError):
    """A shop is listed, and its file or its tables are gone."""


class State(IntEnum):
    """A shop's row is the first of it to be made and the last to go, so nothing is ever lost
    track of. Only a ready shop is visible."""

    BEING_MADE = 0
    READY = 1
    BEING_REMOVED = 2


class HostedShop(NamedTuple):
    name: str
    store: str
    """A random id, so a name that is removed and added again has a new store."""
    revision: int = 0
    """Rises when its settings change or it is restored. Whoever holds it then opens it again."""
    mark: int = 0
    """Differs after every committed transaction of its store. It need not rise."""

    @property
    def folder(self) -> Path:
        """Its files are here, below the data folder and beside a SQLite main store."""
        return Path(FOLDER, f"{self.name}-{self.store}")

    @property
    def prefix(self) -> str:
        """Of its tables on a server. The name is left out, as identifiers end at 63 characters."""
        return f"s{self.store}_"


_READY = select(shops.c.name, shops.c.store, shops.c.revision, shops.c.mark).where(
    shops.c.state == int(State.READY)
)
_STANDING = shops.update().where(
    shops.c.name == bindparam("shop"),
    shops.c.store == bindparam("id"),
    shops.c.state != int(State.BEING_REMOVED),
)
_MARK = _STANDING.values(mark=shops.c.mark + 1)
_REVISE = _STANDING.values(revision=shops.c.revision + 1)
_SETTINGS = select(shop_settings).order_by(shop_settings.c.name)


def check_name(name: str) -> None:
    if len(name) > LONGEST_NAME or not re.fullmatch("[a-z0-9][a-z0-9-]*", name):
        raise Problem(
            f"{shown(name)} cannot be a shop's name; use up to {LONGEST_NAME} lower-case letters, "
            "digits and hyphens, with no hyphen first, such as green-tea"
        )


def read_shops(main: Database) -> list[HostedShop]:
    """The ready shops, by name. It is one query, and cheap enough to ask many times a second."""
    rows = sorted(map(tuple, main.rows(_READY)))
    if not main.is_local:
        return [HostedShop(*row) for row in rows]
    beside = str(main.engine.url.database)
    return [
        HostedShop(name, store, revision, read_mark(_file_name(beside, name, store)))
        for name, store, revision, _ in rows
    ]


def shops_as_stored(main: Database) -> list[HostedShop]:
    """As `read_shops`, for a main store that may be empty or from before there were shops."""
    with main.connection() as connection:
        has_table = stored_schema(connection) and inspect(connection).has_table(shops.name)
    return read_shops(main) if has_table else []


def shop_named(name: str, among: list[HostedShop]) -> HostedShop:
    by_name = {shop.name: shop for shop in among}
    if name in by_name:
        return by_name[name]
    close = get_close_matches(name.lower(), by_name, 1)
    hint = f"did you mean {close[0]}?" if close else "see `alsobought shops list`"
    raise NotFound(f"there is no shop named {shown(name)}; {hint}")


def shop_file(main: Database, shop: HostedShop) -> Path:
    """Where the shop's store is if the main one is SQLite."""
    return Path(_file_name(str(main.engine.url.database), shop.name, shop.store))


@lru_cache(maxsize=4096)
def _file_name(main_file: str, name: str, store: str) -> str:
    return str(Path(main_file).resolve().parent / HostedShop(name, store).folder / FILE)


def open_shop(main: Database, shop: HostedShop, *, migrates: bool = True) -> HostedDatabase:
    """The shop's store, which must exist. Closing it leaves the main store open."""
    if main.is_local and not shop_file(main, shop).exists():
        raise _missing(shop)
    database = connect_shop(main, shop)
    try:
        with database.connection() as connection:
            schema = stored_schema(connection)
        if schema is None:
            raise _missing(shop)
        if migrates and schema != SCHEMA:
            migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def create_store(main: Database, shop: HostedShop) -> HostedDatabase:
    """The shop's store, which is made if it is missing."""
    if main.is_local:
        folder = shop_file(main, shop).parent
        for each in folder.parent, folder:
            each.mkdir(mode=0o700, exist_ok=True)
    database = connect_shop(main, shop)
    try:
        migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def connect_shop(main: Database, shop: HostedShop) -> HostedDatabase:
    """The shop's store as it is, unchecked."""
    if main.is_local:
        return HostedFile(main, shop_file(main, shop))
    return HostedTables(
        main, shop.prefix, lambda session: session.run(_MARK, shop=shop.name, id=shop.store)
    )


def _missing(shop: HostedShop) -> MissingStore:
    return MissingStore(
        f"the store of the shop {shop.name} is missing or empty; run "
        f"`alsobought restore --shop {shop.name}` with its latest backup"
    )


def revise(main: Database, shop: HostedShop) -> None:
    """Has every process open the shop again."""
    main.run(_REVISE, shop=shop.name, id=shop.store)


def stored_settings(source: Database | Session) -> dict[str, str]:
    """A hosted shop's own settings, as they were typed. The main store has none."""
    return dict(map(tuple, source.rows(_SETTINGS)))


def replace_settings(session: Session, settings: Mapping[str, str]) -> None:
    session.delete(shop_settings.c.name, stored_settings(session))
    session.upsert(shop_settings, list(settings.items()))
