"""`alsobought backup` and `alsobought restore`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from app.cli.asking import confirm, contents
from app.cli.every_shop import failures, report
from app.cli.shop_settings import as_shown
from app.cli.stores import connect, hosting, make_data_dir, open_store, place_of, sqlite_file
from app.domain.errors import Problem
from app.domain.values import as_rfc3339
from app.scratch import scratch_folder
from app.settings import PREFIX, Settings
from app.store.backup.file import Backup, open_backup, write_backup
from app.store.backup.restore import replace_store
from app.store.database import Database
from app.store.hosting import remake_store
from app.store.models import data_seq
from app.store.shops import (
    FILE,
    FOLDER,
    HostedShop,
    MissingStore,
    open_shop,
    revise,
    shops_as_stored,
)

STANDARD_STREAM = Path("-")
MAIN_FILE = "_main.backup"
"""No hosted shop's name can give this one."""


def back_up(settings: Settings, file: Path) -> None:
    if not settings.shop:
        _check_store_exists(settings)
    with connect(settings) as database:
        _save(settings, database, file)


def back_up_all(settings: Settings, folder: Path) -> None:
    if folder == STANDARD_STREAM or (folder.exists() and not folder.is_dir()):
        raise Problem(f"--all writes a file for each shop, so it needs a folder, not {folder}")
    _check_store_exists(settings)
    with connect(settings) as main:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

        def save(shop: HostedShop | None) -> None:
            if shop is None:
                _save(settings, main, folder / MAIN_FILE)
                return
            named = settings.model_copy(update={"shop": shop.name})
            with open_shop(main, shop, migrates=False) as database:
                _save(named, database, folder / f"{shop.name}.backup")

        report(failures([None, *shops_as_stored(main)], save), "is backed up")


def _save(settings: Settings, database: Database, file: Path) -> None:
    _refuse_part_of_a_store(settings, file)
    with _output(file) as output:
        write_backup(database, settings.data_dir, output)
    place = "standard output" if file == STANDARD_STREAM else file
    print(f"Backed up {place_of(settings)} to {place}.", file=sys.stderr)


def restore(settings: Settings, file: Path, *, is_confirmed: bool, resume: bool = False) -> None:
    place = place_of(settings)
    with (
        hosting(settings) if settings.shop else nullcontext() as host,
        nullcontext(sys.stdin.buffer) if file == STANDARD_STREAM else file.open("rb") as source,
        open_backup(source, make_data_dir(settings)) as backup,
        _open_or_remake(*host) if host else open_store(settings) as database,
    ):
        print(f"The backup{_date(backup)} is whole ({contents(backup.database)}).")
        has_data = data_seq(database) > 0
        if has_data and not is_confirmed:
            confirm(f"Replace the data in {place} ({contents(database)})?", "restores")
        ended = replace_store(database, backup.database, resume=resume)
        if host:
            revise(*host)
        print(f"Restored into {place} ({contents(database)}).")
        if ended:
            print(
                f"Experiment {ended.number} was running in the backup, and is now ended with its "
                "result kept. To go on with it, restore again into an empty store, with "
                "--resume-experiment."
            )
        _tell_of_settings(settings, backup)


def _open_or_remake(main: Database, shop: HostedShop) -> Database:
    try:
        return open_shop(main, shop)
    except MissingStore:
        remake_store(main, shop)
        return open_shop(main, shop)


def _tell_of_settings(settings: Settings, backup: Backup) -> None:
    if settings.shop and backup.settings is None:
        print(
            f"A main shop's backup holds no settings, so {settings.shop} keeps its own. Change "
            f"them with `alsobought shops set {settings.shop} NAME=VALUE`."
        )
    elif backup.settings and not settings.shop:
        print("The backup's shop had these settings. Set them in .env, and restart the service:")
        for name, value in as_shown(backup.settings).items():
            print(f"{PREFIX}{name.upper()}={value}")


def _check_store_exists(settings: Settings) -> None:
    """A command in the wrong folder must not save an empty store over a good backup."""
    if (store := sqlite_file(settings)) and not store.exists():
        raise Problem(
            f"there is no store at {store}; run this in the service's folder, with its settings"
        )


def _refuse_part_of_a_store(settings: Settings, file: Path) -> None:
    if store := sqlite_file(settings):
        store, target = store.resolve(), file.resolve()
        if target.parent.parent == store.parent / FOLDER:
            store = target.with_name(FILE)
        if target in [Path(f"{store}{end}") for end in ("", "-wal", "-shm", "-lock")]:
            raise Problem(f"{file} is part of the store itself; name another file")


@contextmanager
def _output(file: Path) -> Iterator[BinaryIO]:
    """The file is private to its owner, and replaces an older one only when it is complete."""
    if file == STANDARD_STREAM:
        if sys.stdout.isatty():
            raise Problem("a backup is not text; add `> FILE`, or name a file in place of `-`")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if file.exists() and not file.is_file():
        raise Problem(f"{file} is not a regular file; name one, or `-` for standard output")
    file = file.resolve()
    try:
        with scratch_folder(file.parent) as folder:
            part = folder / file.name
            part.touch(mode=0o600)
            with part.open("wb") as output:
                yield output
                output.flush()
                os.fsync(output.fileno())
            part.replace(file)
    except OSError as error:
        raise Problem(f"cannot write {file}: {error.strerror}") from None


def _date(backup: Backup) -> str:
    return "" if backup.made_at is None else f" of {as_rfc3339(backup.made_at)}"
