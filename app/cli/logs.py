"""Logs as one JSON object a line, on standard error. They never hold a user's id or a key."""

import logging
import traceback

import msgspec

from app.domain.values import as_rfc3339
from app.runtime.background import current_shop

_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "color_message"}
"""A record's other fields came from `extra=`, and are logged. Uvicorn adds `color_message`."""


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": as_rfc3339(int(record.created)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage().strip(),
        }
        if shop := current_shop.get():
            entry["shop"] = shop
        entry |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            # The exception's message is left out, because it may quote a user's id.
            entry["exception"] = type(error).__name__
            entry["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return msgspec.json.encode(entry, enc_hook=str).decode()


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("app", "uvicorn"):
        logging.getLogger(name).setLevel(level.upper())
