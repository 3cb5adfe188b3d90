"""`alsobought backup` and `alsobought restore`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import typer

from app.cli.stores import connect, database_url, make_data_dir, open_store, sqlite_file
from app.domain.errors import Problem
from app.domain.values import as_rfc3339
from app.scratch import scratch_folder
from app.settings import Settings
from app.store.backup.file import Backup, open_backup, write_backup
from app.store.backup.restore import replace_store
from app.store.database import Database
from app.store.database.urls import shown_url
from app.store.models import data_seq
from app.store.reads.figures import count_events_and_users

STANDARD_STREAM = Path("-")


def back_up(settings: Settings, file: Path) -> None:
    if store := sqlite_file(settings):
        _check_paths(store, file)
    with connect(settings) as database, _output(file) as output:
        write_backup(database, settings.data_dir, output)
    place = "standard output" if file == STANDARD_STREAM else file
    print(f"Backed up {shown_url(database_url(settings))} to {place}.", file=sys.stderr)


def restore(settings: Settings, file: Path, *, is_confirmed: bool, resume: bool = False) -> None:
    place = shown_url(database_url(settings))
    make_data_dir(settings)
    with (
        nullcontext(sys.stdin.buffer) if file == STANDARD_STREAM else file.open("rb") as source,
        open_backup(source, settings.data_dir) as backup,
        open_store(settings) as database,
    ):
        print(f"The backup{_date(backup)} is whole ({_contents(backup.database)}).")
        has_data = data_seq(database) > 0
        if has_data and not is_confirmed:
            _confirm(f"Replace the data in {place} ({_contents(database)})?")
        ended = replace_store(database, backup.database, resume=resume)
        print(f"Restored into {place} ({_contents(database)}).")
        if ended:
            print(
                f"Experiment {ended.number} was running in the backup, and is now ended with its "
                "result kept. To go on with it, restore again into an empty store, with "
                "--resume-experiment."
            )


def _check_paths(store: Path, file: Path) -> None:
    """A command in the wrong folder must not save an empty store over a good backup."""
    if not store.exists():
        raise Problem(
            f"there is no store at {store}; run this in the service's folder, with its settings"
        )
    if file.resolve() in [Path(f"{store.resolve()}{end}") for end in ("", "-wal", "-shm", "-lock")]:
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


def _confirm(question: str) -> None:
    try:
        typer.confirm(question, abort=True)
    except typer.Abort:
        raise Problem("nothing was changed; --yes restores without asking") from None


def _date(backup: Backup) -> str:
    return "" if backup.made_at is None else f" of {as_rfc3339(backup.made_at)}"


def _contents(database: Database) -> str:
    events, users = count_events_and_users(database)
    return f"events: {events:,}; users: {users:,}"
