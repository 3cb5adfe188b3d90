"""What the shop's settings and the command line say about reading files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from shlex import quote

from app.domain.events import Scale


@dataclass(frozen=True)
class ImportOptions:
    counted_statuses: frozenset[str] | None
    """The statuses under which a WooCommerce order is a sale, if the shop has named them."""
    scale: Scale = field(default_factory=Scale)
    zone: tzinfo = UTC
    date_order: str | None = None
    skip_bad_rows: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header of each field that was named. An empty header leaves the field out."""
    ignored: Sequence[str] = ()
    """The headers of columns to leave out. `*` stands for every column that is not used."""
    words: Sequence[tuple[str, str]] = ()
    """Words of the file, each with a known word that means the same."""
    header: Sequence[str] = ()
    """The names of the columns, for a file whose first row is data."""

    @property
    def left_out(self) -> set[str]:
        """The fields that the files are said not to have."""
        return {name for name, header in self.columns.items() if not header}


def column_option(name: str, header: str) -> str:
    """The option as a user would type it, for advice."""
    return f"--column {quote(f'{name}={header}')}"


def ignore_option(header: str) -> str:
    return f"--ignore {quote(header)}"
