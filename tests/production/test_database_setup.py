"""A database that is set up wrongly is put right, or refused with the remedy."""

import re
import secrets
from contextlib import contextmanager
from pathlib import Path

import pytest

from app.cli.stores import open_store
from app.domain.errors import Problem
from app.domain.products import ProductChange
from app.settings import Settings
from app.store.apply import apply
from app.store.database import parse_url
from app.store.reads.catalogue import read_product
from tests.databases import MYSQLD, administer
from tests.production.promises import sql

MANUAL = Path(__file__).parents[2] / "docs/operations/databases.md"


@pytest.fixture
def opened(tmp_path):
    return lambda url: open_store(Settings(_env_file=None, data_dir=tmp_path, database_url=url))


@contextmanager
def configured(mariadb, name, value):
    ((before,),) = mariadb.execute(f"SELECT @@GLOBAL.{name}")
    mariadb.execute(f"SET GLOBAL {name} = {value!r}")
    try:
        yield mariadb.new_database()
    finally:
        mariadb.execute(f"SET GLOBAL {name} = {before!r}")


def remedy_of(refusal):
    return re.search("`(.*?)`", str(refusal.value))[1]


@pytest.mark.parametrize(
    ("name", "given", "used"),
    [
        ("synchronous_commit", "off", "on"),
        ("synchronous_commit", "remote_apply", "remote_apply"),
        ("statement_timeout", "5s", "0"),
    ],
)
def test_postgresql_options_that_would_break_a_promise_are_overridden(
    opened, database_server, name, given, used
):
    postgres = database_server("postgresql")
    url = postgres.new_database()
    postgres.execute(f"ALTER DATABASE {parse_url(url).database} SET {name} = '{given}'")
    with opened(url) as database:
        assert sql(database, f"SHOW {name}") == [(used,)]


def test_a_database_that_cannot_hold_every_id_is_refused_and_the_remedy_works(
    opened, database_server
):
    postgres = database_server("postgresql")
    with pytest.raises(Problem, match="encoding is LATIN1") as refusal:
        opened(postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"))
    name = f"shop_{secrets.token_hex(6)}"
    postgres.execute(remedy_of(refusal).replace("<name>", name).replace("<user>", "shop"))
    opened(postgres.url(name)).close()


def test_a_postgresql_user_with_grant_all_on_the_database_is_told_what_is_missing(
    opened, database_server
):
    postgres = database_server("postgresql")
    url = postgres.new_database()
    users_url = postgres.new_user(url)
    postgres.execute(
        f"GRANT ALL ON DATABASE {parse_url(url).database} TO {parse_url(users_url).username}"
    )
    administer(url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")  # the default since version 15
    with pytest.raises(Problem, match="lacks rights") as refusal:
        opened(users_url)
    administer(url, remedy_of(refusal))
    opened(users_url).close()


def statements_of_the_manual(kind, name):
    """The page's SQL for this kind of server, for a database and a user of the given name."""
    blocks = re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.S)
    block = blocks[["mariadb", "postgresql"].index(kind)].replace("alsobought", name)
    return re.sub("<.*?>", "secret", block).splitlines()


def test_the_manuals_postgresql_set_up_needs_no_superuser(opened, database_server):
    postgres, name = database_server("postgresql"), f"shop_{secrets.token_hex(6)}"
    postgres.execute(f"CREATE USER {name}_admin CREATEDB CREATEROLE")
    for statement in statements_of_the_manual("postgresql", name):
        administer(postgres.url("postgres", f"{name}_admin"), statement)
    opened(postgres.url(name, f"{name}:secret")).close()


def test_the_manuals_mysql_set_up_works_in_ansi_mode(opened, database_server):
    mariadb, name = database_server("mariadb"), f"shop_{secrets.token_hex(6)}"
    with configured(mariadb, "sql_mode", "ANSI"):
        for statement in statements_of_the_manual("mariadb", name):
            mariadb.execute(statement)
        opened(mariadb.url(name, f"{name}:secret")).close()


def test_a_mariadb_user_who_may_not_delete_is_refused_at_the_start(opened, database_server):
    mariadb = database_server("mariadb")
    url = mariadb.new_database()
    opened(url).close()
    users_url = mariadb.new_user(url)
    name, user = parse_url(url).database, parse_url(users_url).username
    mariadb.execute(f"GRANT SELECT, INSERT, UPDATE ON {name}.* TO {user}@'127.0.0.1'")
    with pytest.raises(Problem, match=r"lacks rights.*DELETE command denied") as refusal:
        opened(users_url)
    mariadb.execute(remedy_of(refusal).replace("<its host>", "127.0.0.1"))
    opened(users_url).close()


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("max_allowed_packet", 1 << 20, "set max_allowed_packet = 16M"),
        ("innodb_flush_log_at_trx_commit", 0, "set innodb_flush_log_at_trx_commit = 1"),
    ],
)
def test_a_mariadb_that_would_lose_or_refuse_writes_is_refused(
    opened, database_server, name, value, remedy
):
    with (
        configured(database_server("mariadb"), name, value) as url,
        pytest.raises(Problem, match=remedy),
    ):
        opened(url)


def test_a_mariadb_that_cuts_answers_short_gives_us_whole_ones(opened, database_server):
    with configured(database_server("mariadb"), "sql_select_limit", 1) as url, opened(url) as store:
        assert len(sql(store, "SELECT 1 UNION SELECT 2")) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sql_mode", "ANSI"),
        ("sql_mode", "ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,TRADITIONAL"),
        *([] if MYSQLD else [("sql_mode", "ORACLE,EMPTY_STRING_IS_NULL")]),
        ("completion_type", "RELEASE"),
    ],
)
def test_a_mariadb_in_any_mode_keeps_what_it_is_given(opened, database_server, name, value):
    text = "\\'a\" || b "
    with configured(database_server("mariadb"), name, value) as url, opened(url) as store:
        apply(store, [ProductChange(text, {"title": text})])
        assert read_product(store, text).title == text


def test_a_server_that_does_not_flush_is_named_in_the_log(opened, server, url, caplog):
    """The tests' servers are set up so, for speed."""
    with opened(url) as database:
        assert ("a power cut can lose them" in caplog.text) is not database.is_local


def test_a_user_with_too_few_connections_is_refused(opened, database_server):
    postgres = database_server("postgresql")
    with pytest.raises(Problem, match="only 2 connections; raise that limit to 5"):
        opened(postgres.new_user(postgres.new_database(), connections=2))


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_each_spelling_of_tls_is_obeyed_by_a_server_that_has_none(opened, database_server, kind):
    url = database_server(kind).new_database()
    for option in ("ssl-mode=REQUIRED", "ssl=true", "sslmode=require", "useSSL=1"):
        with pytest.raises(Problem, match=r"SSL (is|was) required"):
            opened(f"{url}?{option}")
    for option in ("ssl-mode=DISABLED", "ssl=false", "sslMode=PREFERRED"):
        opened(f"{url}?{option}").close()


@pytest.mark.parametrize(("mode", "checks_name"), [("VERIFY_CA", False), ("VERIFY_IDENTITY", True)])
def test_a_mysql_url_that_asks_for_verification_gives_the_driver_its_authority(mode, checks_name):
    url = parse_url(f"mysql://shop@127.0.0.1/shop?ssl-mode={mode}&ssl-ca=/etc/ca.pem")
    assert url.query == {"ssl_ca": "/etc/ca.pem", "ssl_check_hostname": str(checks_name)}


def test_a_damaged_file_is_named_with_the_way_back(opened, tmp_path):
    (tmp_path / "shop.db").write_bytes(b"not a database" * 1000)
    with pytest.raises(Problem, match=r"shop.db is damaged.*alsobought restore"):
        opened(f"sqlite:///{tmp_path}/shop.db")
