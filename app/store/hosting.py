"""Making and removing hosted shops, so that a kill leaves a whole shop or none that is visible.

Whoever makes or removes a shop holds a claim on its name. So a shop that is not ready, and whose
name can be claimed, was left by a command that died.
"""

import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import MetaData, Table, bindparam, inspect, select

from app.domain.errors import Conflict, Problem
from app.store.database import Database
from app.store.database.claims import claim, clear_claims
from app.store.database.dialects import LOCK_SECONDS
from app.store.migrate import lock_schema
from app.store.shops import (
    FOLDER,
    HostedShop,
    State,
    check_name,
    connect_shop,
    create_store,
    shop_file,
)
from app.store.tables import shops

_IS_SHOP = shops.c.name == bindparam("shop"), shops.c.store == bindparam("id")
_ALL = select(shops.c.name, shops.c.store, shops.c.state)
_ADD = shops.insert()
_OPEN = (
    shops.update()
    .where(*_IS_SHOP, shops.c.state == int(State.BEING_MADE))
    .values(state=int(State.READY))
)
_CLOSE = shops.update().where(*_IS_SHOP).values(state=int(State.BEING_REMOVED))
_FORGET = shops.delete().where(*_IS_SHOP)

log = logging.getLogger(__name__)


@contextmanager
def new_shop(main: Database, name: str, data_dir: Path) -> Iterator[Database]:
    """Yields an empty store, which becomes a visible shop if the block ends well."""
    check_name(name)
    with _claimed(main, name):
        _clear_unfinished(main, name, data_dir)
        if any(shop.name == name for shop in _states(main)):
            raise Conflict(f"there is already a shop named {name}")
        shop = HostedShop(name, secrets.token_hex(6))
        try:
            main.run(_ADD, state=int(State.BEING_MADE), **shop._asdict())
            with create_store(main, shop) as database:
                yield database
            _hand_over(main, shop)
            if not main.run(_OPEN, shop=name, id=shop.store):
                raise Problem(f"the database lost track of this command; add {name} again")
        except BaseException:
            # If this fails too, the next command finishes it.
            with suppress(Problem, OSError):
                _destroy(main, shop, data_dir)
            raise


def remove_shop(main: Database, shop: HostedShop, data_dir: Path) -> None:
    """It does not open the shop's store, which may be damaged."""
    with _claimed(main, shop.name):
        _destroy(main, shop, data_dir)


def remake_store(main: Database, shop: HostedShop) -> None:
    """Gives a shop whose store is lost an empty one, into which a backup can be restored."""
    with _claimed(main, shop.name):
        if _states(main).get(HostedShop(shop.name, shop.store)) == State.READY:
            create_store(main, shop).close()
            _hand_over(main, shop)


def finish_abandoned(main: Database, name: str, data_dir: Path) -> bool:
    """Waits for any command at work on the name. Returns whether one had left something."""
    with _claimed(main, name):
        return _clear_unfinished(main, name, data_dir)


def clear_leftovers(main: Database, data_dir: Path) -> None:
    """Removes what killed commands left. What cannot be removed is left for the next time."""
    for name in [shop.name for shop, state in _states(main).items() if state != State.READY]:
        try:
            with claim(main, name, 0) as is_ours:
                if is_ours:
                    _clear_unfinished(main, name, data_dir)
        except (Problem, OSError) as error:
            log.warning("what is left of the shop %s cannot be removed: %s", name, error)
    with suppress(OSError):
        clear_claims(main)
        _clear_models(main, data_dir)


def _hand_over(main: Database, shop: HostedShop) -> None:
    """Gives the files that root has made to the main store's owner, who runs the service."""
    if main.is_local and os.geteuid() == 0:
        owner, folder = os.stat(str(main.engine.url.database)), shop_file(main, shop).parent
        for path in *folder.iterdir(), folder, folder.parent:
            with suppress(FileNotFoundError):
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


@contextmanager
def _claimed(main: Database, name: str) -> Iterator[None]:
    with claim(main, name, LOCK_SECONDS) as is_ours:
        if not is_ours:
            raise Conflict(f"another command is making or removing {name}; wait for it to end")
        yield


def _states(main: Database) -> dict[HostedShop, int]:
    return {HostedShop(name, store): state for name, store, state in main.rows(_ALL)}


def _clear_unfinished(main: Database, name: str, data_dir: Path) -> bool:
    """The caller has claimed the name."""
    for shop, state in _states(main).items():
        if shop.name == name and state != State.READY:
            _destroy(main, shop, data_dir)
            return True
    return False


def _destroy(main: Database, shop: HostedShop, data_dir: Path) -> None:
    main.run(_CLOSE, shop=shop.name, id=shop.store)
    if main.is_local:
        _remove_folder(shop_file(main, shop).parent)
    else:
        _drop_tables(main, shop)
    _remove_folder(data_dir / shop.folder)
    main.run(_FORGET, shop=shop.name, id=shop.store)


def _remove_folder(folder: Path) -> None:
    """It is renamed first, so that a process which still has the shop open cannot add a file."""
    doomed = folder.with_suffix(".removed")
    with suppress(FileNotFoundError):
        shutil.rmtree(doomed)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(doomed))


def _drop_tables(main: Database, shop: HostedShop) -> None:
    with connect_shop(main, shop).connection() as connection:
        # The server may still be running the last statement of a migration that was killed.
        lock_schema(main.dialect, connection)
        for name in inspect(connection).get_table_names():
            # One at a time, since holding several locks could deadlock with the shop's last calls.
            if name.startswith(shop.prefix):
                Table(name, MetaData()).drop(connection)


def _clear_models(main: Database, data_dir: Path) -> None:
    """Each host has its own copies of models, and a shop may have been removed from another.

    Nothing else is removed from an unknown folder, which may be all that is left of a shop whose
    main store was lost.
    """
    # Listed before the rows are read, so that a shop made meanwhile is in neither or in the rows.
    found = list((data_dir / FOLDER).glob("*/models/"))
    known = {shop.folder.name for shop in _states(main)}
    for models in found:
        if models.parent.name not in known:
            shutil.rmtree(models, ignore_errors=True)
            with suppress(OSError):
                models.parent.rmdir()
