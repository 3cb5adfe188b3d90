"""Reading a whole table a page at a time, so that no snapshot or lock is held for long."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any

import msgspec
from sqlalchemy import Select, bindparam, select

from app.store.database import Database
from app.store.database.dialects import JsonArray, Row

PAGE = 10_000


class Scan:
    """Rows in the order of the first column, which is an id or a number that leads an index."""

    def __init__(self, statement: Select[Any], size: int = PAGE) -> None:
        key = statement.selected_columns[0]
        self._size = size
        self._before_all = key.type.python_type()
        self._page = statement.where(key > bindparam("after")).order_by(key).limit(size)
        self._page_by_column = select(*map(JsonArray, self._page.subquery().c))
        self._rest = statement.where(key == bindparam("after"))

    def pages(self, database: Database, **values: Any) -> Iterator[Sequence[Row]]:
        """Rows that share an id are never split between pages."""
        after = self._before_all
        while len(page := database.rows(self._page, after=after, **values)) == self._size:
            after = page[-1][0]
            end = self._size - 1
            while end and page[end - 1][0] == after:
                end -= 1
            yield [*page[:end], *database.rows(self._rest, after=after, **values)]
        if page:
            yield page

    def rows(self, database: Database, **values: Any) -> Iterator[Row]:
        return chain.from_iterable(self.pages(database, **values))

    def columns(self, database: Database, **values: Any) -> Iterator[Sequence[Sequence[Any]]]:
        """As `pages`, but by column, which drivers read far faster. No cell may be NULL."""
        after = self._before_all
        while True:
            (texts,) = database.rows(self._page_by_column, after=after, **values)
            page = [msgspec.json.decode("[]" if text is None else text) for text in texts]
            if len(keys := page[0]) < self._size:
                break
            after = max(keys)
            is_earlier = list(map(after.__ne__, keys))
            page = [list(compress(column, is_earlier)) for column in page]
            for row in database.rows(self._rest, after=after, **values):
                for column, cell in zip(page, row, strict=True):
                    column.append(cell)
            yield page
        if keys:
            yield page


def in_batches(sized: Iterable[Row], enough: int) -> Iterator[list[str]]:
    """Takes pairs of an id and a size, and yields lists of ids whose sizes sum to `enough`."""
    ids, total = [], 0
    for each, size in sized:
        ids.append(each)
        if (total := total + size) >= enough:
            yield ids
            ids, total = [], 0
    if ids:
        yield ids
