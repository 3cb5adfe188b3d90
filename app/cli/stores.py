"""Opening the store that the settings name."""

import os
import sys
from pathlib import Path

from sqlalchemy import URL

from app.domain.errors import Invalid, Problem, Unavailable
from app.settings import Settings
from app.store.database import Database, parse_url
from app.store.database.checks import check_rights, check_server
from app.store.database.urls import SETTING, shown_url, sqlite_url
from app.store.migrate import migrate
from app.store.tables import metadata

USUAL_FOLDERS = Path(sys.prefix).parent, Path("/var/lib/alsobought")
"""Where `make run` and the systemd unit start the service."""


def describe_store(settings: Settings) -> str:
    """The line that says which store a command uses. A command in the wrong folder stops here."""
    line = f"Store:     {shown_url(database_url(settings))}"
    file = sqlite_file(settings)
    if file is None or os.path.exists(file):
        return line
    _refuse_wrong_folder(settings)
    return f"{line} (new)"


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
    """None if the store is on a database server."""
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
    """The database, checked, and created or migrated if it needs to be."""
    database = connect(settings)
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


def make_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"cannot create {settings.data_dir}: {error.strerror}"
        raise Invalid(message, "ALSOBOUGHT_DATA_DIR") from None
