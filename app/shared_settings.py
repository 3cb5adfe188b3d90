"""Giving a command the settings that the running service took from its environment.

A command reads the same `.env` as the service, but another shell has another environment. With
its own settings alone, the command could fill a second store, or read times in another zone.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sqlalchemy.exc import ArgumentError

from app.settings import PREFIX, VARIABLES, Settings, read_settings
from app.store.database.urls import SETTING, without_password

PASSWORD = f"{PREFIX}DATABASE_PASSWORD"
_SECRETS = PASSWORD, f"{PREFIX}API_KEY", f"{PREFIX}WOOCOMMERCE_SECRET"
_SHOP = f"{PREFIX}SHOP", f"{PREFIX}SHOP_FILE"
"""These mean nothing to the service, and must not send a command to a shop that nobody named."""
_FILE = "service-settings.json"


def shareable_variables() -> dict[str, str]:
    """The settings in this process's environment, without any secret."""
    given = {name: value for name, value in _environment().items() if name in VARIABLES}
    if SETTING in given:
        given[SETTING] = without_password(given[SETTING])
    return {name: value for name, value in given.items() if name not in (*_SECRETS, *_SHOP)}


def withholds_password() -> bool:
    """Whether the database's password is among the secrets that are not shared."""
    given = _environment()
    url = given.get(SETTING)
    return PASSWORD in given or (url is not None and without_password(url) != url)


@contextmanager
def sharing_settings(settings: Settings) -> Iterator[None]:
    """Writes the settings to a file, and locks it while the service runs.

    Commands ignore an unlocked file, so a service that has ended passes on no settings.
    """
    with ExitStack() as stack:
        # Neither a full disk nor another service in the same folder may stop this one.
        with suppress(OSError):
            file = stack.enter_context((settings.data_dir / _FILE).open("ab", buffering=0))
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.truncate(0)
            file.write(json.dumps(shareable_variables()).encode())
        yield


def command_settings() -> Settings:
    """The command's own environment wins over the service's, which wins over `.env`."""
    own = {name.removesuffix("_FILE") for name in _environment()}
    settings = read_settings()
    shared = _read_shared_variables(settings)
    if SETTING in shared and (url := settings.database_url):
        # `.env` may name the same database, with the password that the service does not share.
        with suppress(ArgumentError, ValueError):
            if without_password(url.get_secret_value()) == shared[SETTING]:
                own.add(SETTING)
    for name, value in shared.items():
        if name.removesuffix("_FILE") not in own:
            os.environ[name] = value
    return read_settings(with_shop=True)


def _read_shared_variables(settings: Settings) -> dict[str, str]:
    with suppress(OSError, ValueError), (settings.data_dir / _FILE).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return dict(json.load(file))
    return {}


def _environment() -> dict[str, str]:
    """Settings are read in any letter case, and an empty one counts as unset."""
    return {name.upper(): value for name, value in os.environ.items() if value}
