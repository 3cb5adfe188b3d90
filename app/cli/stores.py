"""Opening the store that the settings name."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sqlalchemy import URL

from app.domain.errors import Invalid, Problem, Unavailable
from app.settings import Settings
from app.store.database import Database, parse_url
from app.store.database.checks import check_rights, check_server
from app.store.database.urls import SETTING, shown_url, sqlite_url
from app.store.migrate import migrate
from app.store.shops import HostedShop, open_shop, shop_named, shops_as_stored, stored_settings
from app.store.tables import metadata

MAIN = "/"
"""Stands for the main shop wherever a command takes a name."""
USUAL_FOLDERS = Path(sys.prefix).parent, Path("/var/lib/alsobought")
"""Where `make run` and the systemd unit start the service."""


def describe_store(settings: Settings) -> str:
    """The line that says which store a command uses. A command in the wrong folder stops here."""
    line = f"Store:     {place_of(settings)}"
    file = sqlite_file(settings)
    if file is None or os.path.exists(file):
        return line
    _refuse_wrong_folder(settings)
    return line if settings.shop else f"{line} (new)"


def place_of(settings: Settings) -> str:
    url = shown_url(database_url(settings))
    return f"the shop {settings.shop} of {url}" if settings.shop else url


def with_own_settings(settings: Settings) -> Settings:
    """The settings of the shop that `settings.shop` names."""
    if settings.shop is None:
        return settings
    with hosting(settings) as (main, shop), open_shop(main, shop, migrates=False) as database:
        return settings.for_shop(shop, stored_settings(database))


@contextmanager
def hosting(settings: Settings) -> Iterator[tuple[Database, HostedShop]]:
    """The main store as it is, and the shop that `settings.shop` names. Nothing is created."""
    name, file = str(settings.shop), sqlite_file(settings)
    if file and not file.exists():
        shop_named(name, [])
    with connect_main(settings, makes_data_dir=False) as main:
        yield main, shop_named(name, shops_as_stored(main))


def _refuse_wrong_folder(settings: Settings) -> None:
    """The default store is below the working folder, so another folder would get a second store."""
    if {"data_dir", "database_url"} & settings.model_fields_set:
        return
    for folder in USUAL_FOLDERS:
        # Unlike Path.exists, this does not raise for a folder that the user may not enter.
        if os.path.exists(folder / settings.data_dir) and not folder.samefile("."):
            raise Problem(
                f"there is no store in this folder, but there is one in {folder}. Run the "
                "command there, or set ALSOBOUGHT_DATA_DIR to start another"
            )


def sqlite_file(settings: Settings) -> Path | None:
    """The main store's file. None if it is on a database server."""
    url = database_url(settings)
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return sqlite_url(settings.data_dir.resolve() / "alsobought.db")
    url = parse_url(settings.database_url.get_secret_value())
    password = settings.database_password
    if password is None or url.password or url.get_backend_name() == "sqlite":
        return url
    return url.set(password=password.get_secret_value())


def open_store(settings: Settings) -> Database:
    """The database, checked, and created or migrated if it needs to be.

    It is the store of `settings.shop` if that is set. Such a store is never created here.
    """
    if settings.shop:
        return _open_hosted(settings, migrates=True)
    database = connect_main(settings)
    try:
        check_server(database)
        migrate(database)
        check_rights(database, metadata.tables.values())
    except BaseException:
        database.close()
        raise
    return database


def connect(settings: Settings, *, makes_data_dir: bool = True) -> Database:
    """The database as it is, whatever its schema."""
    if settings.shop:
        return _open_hosted(settings, migrates=False)
    return connect_main(settings, makes_data_dir=makes_data_dir)


def _open_hosted(settings: Settings, *, migrates: bool) -> Database:
    with ExitStack() as stack:
        main, shop = stack.enter_context(hosting(settings))
        if migrates:
            check_server(main)
            migrate(main)
        database = open_shop(main, shop, migrates=migrates)
        database.on_close = stack.pop_all()
    return database


def connect_main(settings: Settings, *, makes_data_dir: bool = True) -> Database:
    if makes_data_dir:
        make_data_dir(settings)
    url = database_url(settings)
    try:
        return Database(url)
    except Unavailable as error:
        raise Unavailable(f"{error}; check {SETTING} ({shown_url(url)})") from None
    except (TypeError, ValueError, OSError) as error:
        # Drivers raise these for a wrong option in the URL's query.
        raise Invalid(f"the driver refuses it ({error})", SETTING) from None


def make_data_dir(settings: Settings) -> Path:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"cannot create {settings.data_dir}: {error.strerror}"
        raise Invalid(message, "ALSOBOUGHT_DATA_DIR") from None
    return settings.data_dir
