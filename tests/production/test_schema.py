from multiprocessing import get_context
from pathlib import Path
from string import Template

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import Float, inspect

from app.domain.errors import Problem
from app.store.database import Database, parse_url
from app.store.migrate import SCHEMA, VERSION_TABLE, alembic_config, migrate
from app.store.tables import metadata
from tests.api.harness import Api, event
from tests.databases import MYSQLD
from tests.production.promises import sql
from tests.production.starters import migrate_together

COLLATION = "utf8mb4_0900_bin" if MYSQLD else "utf8mb4_nopad_bin"
WORDS = {
    "sqlite": {"ID": "VARCHAR(190)", "TEXT": "TEXT", "BYTES": "BLOB", "OPTIONS": ""},
    "postgresql": {
        "ID": 'VARCHAR(190) COLLATE "C"',
        "TEXT": "TEXT",
        "BYTES": "BYTEA",
        "OPTIONS": "",
    },
    "mysql": {
        "ID": "VARCHAR(190)",
        "TEXT": "MEDIUMTEXT",
        "BYTES": "MEDIUMBLOB",
        "OPTIONS": f"ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COLLATE={COLLATION}",
    },
}


@pytest.fixture
def empty(database_url):
    with Database(parse_url(database_url)) as database:
        yield database


@pytest.fixture(scope="module")
def starters():
    spawn = get_context("spawn")
    with spawn.Pool(2) as pool, spawn.Manager() as manager:
        yield pool, manager.Barrier(2)


def write_first_schema(database, rows=None):
    """`rows` names a file of rows to take in place of the schema file's own."""
    text = Path(__file__).with_name("first_schema.sql").read_text("utf-8")
    if rows:
        text = text.partition("INSERT")[0] + Path(__file__).with_name(rows).read_text("utf-8")
    for statement in Template(text).substitute(WORDS[database.engine.name]).split(";")[:-1]:
        sql(database, statement)


def check_matches_tables(database):
    def kinds(columns):
        # MySQL's DOUBLE is reflected as a decimal.
        return [(name, isinstance(kind, Float) or kind.python_type) for name, kind in columns]

    found = inspect(database.engine)
    assert set(found.get_table_names()) == {*metadata.tables, VERSION_TABLE}
    for name, table in metadata.tables.items():
        stored = kinds((each["name"], each["type"]) for each in found.get_columns(name))
        assert stored == kinds((each.name, each.type) for each in table.c)
        key = found.get_pk_constraint(name)["constrained_columns"]
        assert key == table.primary_key.columns.keys()
        indexes = {each["name"]: each["column_names"] for each in found.get_indexes(name)}
        assert indexes == {each.name: each.columns.keys() for each in table.indexes}


def test_the_code_knows_the_newest_migration():
    assert ScriptDirectory.from_config(alembic_config()).get_heads() == [SCHEMA]


def test_processes_that_start_together_migrate_to_the_tables_in_the_code(
    empty, database_url, starters
):
    pool, barrier = starters
    assert any(pool.starmap_async(migrate_together, [(database_url, barrier)] * 2).get(120))
    check_matches_tables(empty)
    assert len(sql(empty, "SELECT * FROM changes")) == 1


def test_a_database_of_the_first_schema_opens_whole(empty, database_url, tmp_path):
    write_first_schema(empty)
    with Api(tmp_path, database_url=database_url) as api:
        check_matches_tables(empty)
        assert api.get("reports")["placements"] == [
            {"placement": "home", "served": 1, "clicks": 1, "orders": 1, "revenue": 19.0}
        ]
        user = api.ok("GET", "users", id="guest")
        assert (user["user_id"], user["interests"]) == ("ada", ["gift"])
        view, purchase, rating = user["events"]
        assert view.items() >= {"type": "view", "product_id": "mug", "event_id": "v1"}.items()
        assert view["timestamp"] == "2025-06-15T15:06:40Z"
        assert purchase.items() >= {"order_id": "1001", "quantity": 2, "price": 9.5}.items()
        assert rating.items() >= {"product_id": "咖啡", "rating": 4.5}.items()
        mug = {"title": "Blue mug", "categories": ["Home > Kitchen"], "tags": ["gift"], "boost": 2}
        assert api.ok("GET", "products", id="mug").items() >= mug.items()
        assert api.ok("GET", "products", id="mug-xl")["parent_id"] == "mug"
        assert api.ids("popular", by="sales") == ["mug", "咖啡"]
        stored_key = {"X-API-Key": "ab_" + 48 * "0"}
        assert api.client.get("/v1/keys/current", headers=stored_key).json() == {"scope": "read"}

        api.post("events", [event("gone", "mug", order_id="1002"), event("bob", "咖啡")])
        assert api.call("GET", "users", id="gone").status_code == 404
        assert api.get("status").items() >= {"events": 4, "users": 2}.items()


def test_a_migrated_sqlite_file_keeps_nothing_of_its_old_tables(tmp_path):
    with Database(parse_url(f"sqlite:///{tmp_path}/shop.db")) as database:
        write_first_schema(database)
        migrate(database)
        assert sql(database, "PRAGMA freelist_count") == [(0,)]
        assert sql(database, "PRAGMA secure_delete") == [(1,)]


def test_a_first_migration_that_was_cut_short_is_finished(empty):
    migrate(empty, "0001")
    sql(empty, f"DELETE FROM {VERSION_TABLE}")
    sql(empty, "DROP TABLE api_keys")
    assert migrate(empty)
    check_matches_tables(empty)


def test_a_newer_schema_is_refused_with_the_way_out(database):
    sql(database, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(Problem, match=r"schema 9999.*run a newer alsobought"):
        migrate(database)


def test_the_shops_own_database_is_refused_and_left_alone(empty):
    sql(empty, "CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER)")
    with pytest.raises(Problem, match=r"another program's tables \(orders\)"):
        migrate(empty)
    assert inspect(empty.engine).get_table_names() == ["orders"]
