"""A list of customers: a table with a user or e-mail column, or just one to a line."""

from app.domain.values import guest_id
from app.files.layout import keys_of
from app.files.platforms.general import EVENTS
from app.files.readers.formats import open_tables
from app.files.readers.table import header_key
from app.files.values.cells import read_id

_USER, _EMAIL = (set(keys_of(EVENTS.headers[name])) for name in ("user_id", "email"))


def read_recipients(name: str) -> dict[str, str]:
    """Each entry's user id. The key is the entry as written, which a mailing tool matches on."""
    with open_tables(name, _USER | _EMAIL) as tables:
        header, titles = list(tables[0].header), tables[0].titles
        rows = [row for _, row in tables[0].read() if isinstance(row, list)]
    keys = list(map(header_key, header))
    places = [at for wanted in (_USER, _EMAIL) for at, key in enumerate(keys) if key in wanted]
    if not places:  # The file has no header, and its first column holds user ids.
        keys, places, rows = ["userid"], [0], [*titles, header, *rows]
    recipients = {}
    for row in rows:
        for place in places:
            if place < len(row) and (entry := read_id(row[place])):
                recipients[entry] = guest_id(entry) if keys[place] in _EMAIL else entry
                break
    return recipients
