"""Published models: their bytes, and a short record of each training."""

import hashlib
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import bindparam, select

from app.store import lease
from app.store.apply import PAUSE_SECONDS, is_serving
from app.store.database import Database, Session
from app.store.database.dialects import Row
from app.store.tables import model_chunks, models, write_lock
from app.store.writes.transaction import write_transaction

CHUNK_BYTES = 1 << 20
KEPT_MODELS = 2
"""The one before the newest stays for hosts that are still fetching it."""
KEPT_RECORDS = 50
ABANDONED_SECONDS = 60

_RECENT = select(models).order_by(models.c.version.desc()).limit(bindparam("most"))
_FORGET = models.delete().where(models.c.version <= bindparam("version"))
_ADD_CHUNK = model_chunks.insert()
_IS_CHUNK = model_chunks.c.checksum == bindparam("checksum"), model_chunks.c.n == bindparam("n")
_CHUNK = select(model_chunks.c.chunk).where(*_IS_CHUNK)
_STORED = select(model_chunks.c.checksum, model_chunks.c.n)
_DROP = model_chunks.delete().where(*_IS_CHUNK)
_DATA_SEQ = select(write_lock.c.data_seq)


class DamagedModel(OSError):
    """The stored bytes do not match their checksum. Such a model is never used, since kernels do
    not check its indexes."""


class Published(NamedTuple):
    version: int
    checksum: str
    trained_at: int
    seconds: float
    data_seq: int
    """The last change to the data before this model's training began to read."""
    report: str


def data_seq(database: Database) -> int:
    return int(database.rows(_DATA_SEQ)[0][0])


def recent_models(source: Database | Session, most: int = KEPT_RECORDS) -> list[Published]:
    """Newest first."""
    return source.load(Published, _RECENT, most=most)


def newest_model(source: Database | Session) -> Published | None:
    return next(iter(recent_models(source, 1)), None)


def publish(
    database: Database, token: str, content: bytes, seconds: float, read_at: int, report: str
) -> Published:
    """Store the bytes in short transactions, then make them the newest model in one."""
    checksum = hashlib.sha256(content).hexdigest()
    sweep(database, token)
    # Training on unchanged data gives the same bytes, which are stored again only if damaged.
    if _checksum(_chunks(database, checksum)) != checksum:
        _drop(database, token, [key for key in database.rows(_STORED) if key[0] == checksum])
        for n, start in enumerate(range(0, len(content), CHUNK_BYTES)):
            with _turn(database, token) as session:
                chunk = content[start : start + CHUNK_BYTES]
                session.run(_ADD_CHUNK, checksum=checksum, n=n, chunk=chunk)
    with write_transaction(database) as write:
        lease.renew(write.session, token)
        last = newest_model(write.session)
        version = 1 if last is None else last.version + 1
        published = Published(version, checksum, write.now, seconds, read_at, report)
        write.session.upsert(models, [published])
        write.session.run(_FORGET, version=version - KEPT_RECORDS)
        write.changes.model = True
    return published


def sweep(database: Database, token: str) -> None:
    """Drop the bytes of old and half-stored models."""
    with _turn(database, token) as session:
        kept = {model.checksum for model in recent_models(session, KEPT_MODELS)}
        unwanted = [key for key in session.rows(_STORED) if key[0] not in kept]
    _drop(database, token, unwanted)


def _drop(database: Database, token: str, chunks: Iterable[Row]) -> None:
    for checksum, n in chunks:
        with _turn(database, token) as session:
            session.run(_DROP, checksum=checksum, n=n)


@contextmanager
def _turn(database: Database, token: str) -> Iterator[Session]:
    """A short transaction under the lease. Waiting writers get their turn after it."""
    with database.transaction() as session:
        lease.renew(session, token)
        yield session
        has_writers = is_serving(session)
    if has_writers:
        time.sleep(PAUSE_SECONDS)


def _chunks(database: Database, checksum: str) -> Iterator[bytes]:
    for n in count():
        if not (rows := database.rows(_CHUNK, checksum=checksum, n=n)):
            return
        yield rows[0][0]


def _checksum(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def model_file(database: Database, checksum: str, folder: Path, share: float = 1) -> Path:
    """This host's copy of a model, fetched if it is missing or damaged, with `share` of a core."""
    path = folder / f"{checksum}.safetensors"
    folder.mkdir(parents=True, exist_ok=True)
    # Older copies are deleted first, to make room. A process that has mapped one can still read it.
    for other in folder.iterdir():
        with suppress(FileNotFoundError):
            age = abs(time.time() - other.stat().st_mtime)
            if other != path and (other.suffix != ".part" or age > ABANDONED_SECONDS):
                other.unlink()
    if not _has_checksum(path, checksum, share):
        part = folder / f"{secrets.token_hex(8)}.part"
        try:
            with part.open("wb") as file:
                file.writelines(_paced(_chunks(database, checksum), share))
            if not _has_checksum(part, checksum, share):
                raise DamagedModel("the stored model is damaged, and training replaces it")
            part.replace(path)
        finally:
            part.unlink(missing_ok=True)
    return path


def _has_checksum(path: Path, checksum: str, share: float) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return _checksum(_paced(iter(partial(file.read, CHUNK_BYTES), b""), share)) == checksum
    return False


def _paced(chunks: Iterable[bytes], share: float) -> Iterator[bytes]:
    """Rests after each chunk, in proportion to the processor time of its reading and its use."""
    started = time.thread_time()
    for chunk in chunks:
        yield chunk
        time.sleep((time.thread_time() - started) * (1 / share - 1))
        started = time.thread_time()
