"""A file of customers' ids and e-mail addresses, of which only the hashes are kept."""

from dataclasses import dataclass
from typing import ClassVar

from app.domain.errors import Invalid
from app.domain.users import Address, address_of, parse_email_hash
from app.files.findings import Findings
from app.files.layout import Layout, MatchedColumns
from app.files.platforms.general import EVENTS
from app.files.values.cells import NOT_GIVEN, NULLS, read_id


@dataclass(frozen=True, eq=False, kw_only=True)
class CustomerLayout(Layout):
    of_events: ClassVar[bool] = False


CUSTOMERS = CustomerLayout(
    name="customers", headers={name: EVENTS.headers[name] for name in ("user_id", "email")}
)


def read_addresses(columns: MatchedColumns, findings: Findings) -> list[Address]:
    found = []
    for line, row in columns.table.rows(findings):
        user, email = (row[columns.places[name]] for name in CUSTOMERS.headers)
        try:
            user_id = read_id(user)
        except Invalid as error:
            findings.refuse(line, f"{columns.header('user_id')}: {error.message}")
            continue
        try:
            email_hash = None if email.strip() in NULLS | NOT_GIVEN else parse_email_hash(email)
        except Invalid as error:
            findings.refuse(line, f"{columns.header('email')}: {error.message}")
            continue
        if address := address_of(user_id, email_hash):
            found.append(address)
        else:
            findings.note("left out, as it lacks the id or the address", line)
    return found
