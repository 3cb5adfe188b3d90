"""A statement that lacked a hosted shop's prefix would reach the main shop's table."""

import re
from importlib import import_module
from pkgutil import walk_packages

import pytest
from sqlalchemy import Executable, create_engine

import app.store
from app.store.database.dialects import DIALECTS
from app.store.database.paging import Scan
from app.store.database.prefixes import prefixing
from app.store.tables import metadata

TABLES = "|".join(metadata.tables)
PLACES = r"\b(?:FROM|JOIN|INTO|(?<!KEY )UPDATE) {0}\b", r"\bFROM \w+, {0}\b", r"\b{0}\."
"""Where a name is a table's, since some columns are named like tables."""


def bare_tables(sql):
    return [found for place in PLACES for found in re.findall(place.format(f"(?:{TABLES})"), sql)]


def statements(value):
    if isinstance(value, Executable):
        yield value
    elif isinstance(value, Scan):
        yield from statements(vars(value))
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from statements(each)


@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_every_table_of_every_statement_has_the_prefix_and_no_column_has(backend):
    dialect = DIALECTS[backend]
    plain = create_engine(f"{dialect.driver}://").dialect
    found = [
        upsert
        for table in metadata.tables.values()
        for upsert, _ in dialect.upserts(table, [], add=True)
    ]
    for module in walk_packages(app.store.__path__, "app.store."):
        names = vars(import_module(module.name))
        found += statements([value for name, value in names.items() if name.isupper()])
    assert len(found) > 100
    for statement in found:
        usual, prefixed = (
            re.sub('["`]', "", str(statement.compile(dialect=each)))
            for each in (plain, prefixing(plain, "shop0_"))
        )
        assert not bare_tables(prefixed)
        assert prefixed.count("shop0_") == len(bare_tables(usual)), prefixed
        assert prefixed.replace("shop0_", "") == usual
