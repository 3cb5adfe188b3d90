"""Each hosted shop has a store of its own, on every database."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import inspect

from app.domain.errors import StoreError, Unavailable
from app.domain.users import Erasure, Merge
from app.store import lease
from app.store.apply import apply, is_serving
from app.store.database import Database, parse_url
from app.store.database.pool import MOST_IDLE
from app.store.migrate import SCHEMA, VERSION_TABLE, migrate, stored_schema
from app.store.shops import HostedShop, connect_shop, open_shop
from app.store.tables import metadata
from tests.databases import SERVERS, eventually
from tests.hosting.host import Host, sell, sold
from tests.production.promises import sql
from tests.production.test_backup import contents
from tests.production.test_second_release import write_second_release


def test_shops_with_the_same_ids_do_not_mix(host):
    tea, wine = host.add("tea", "1", "2"), host.add("wine", "1", "3")
    sell(host.main, "1", "4")
    before = contents(wine), contents(host.main)
    apply(tea, [Merge("buyer-2", "buyer-3"), Erasure("buyer-1")])
    assert sold(tea) == ["2"]
    assert (contents(wine), contents(host.main)) == before
    assert (sold(wine), sold(host.main)) == (["1", "3"], ["1", "4"])


def test_the_mark_changes_with_each_commit_of_that_shop_alone(host):
    tea, _ = host.add("tea"), host.add("wine")
    wine, marks = host.shop("wine"), [host.shop("tea").mark]
    for _ in range(20):
        lease.request_training(tea)
        marks.append(host.shop("tea").mark)
    assert len(set(marks)) == 21
    with tea.session() as session:
        assert is_serving(session)
    with pytest.raises(ZeroDivisionError), tea.transaction():
        raise ZeroDivisionError
    tea.rest()
    assert sold(tea) == []
    assert (host.shop("tea").mark, host.shop("wine")) == (marks[-1], wine)


def test_a_removed_shop_takes_no_write_and_its_name_gets_a_new_store(host):
    old = host.add("tea", "1")
    host("shops remove tea --yes")
    new = host.add("tea")
    with pytest.raises(StoreError):
        sell(old, "2")
    assert sold(new) == []


def test_a_lost_store_is_reported_and_never_made_anew(host):
    host("shops add tea")
    host.lose_store("tea")
    for _ in range(2):
        with pytest.raises(StoreError, match="restore --shop tea"):
            host.open("tea")


def test_a_write_under_way_when_its_shop_is_removed_is_undone(database_server, tmp_path):
    with Host(tmp_path, database_server("postgresql").new_database()) as host:
        tea = host.add("tea")
        sql(host.main, "UPDATE shops SET state = 2")
        with pytest.raises(Unavailable, match="removed"):
            sell(tea, "1")
        assert sold(tea) == []


@pytest.mark.parametrize("kind", SERVERS)
def test_a_prefixed_store_migrates_as_a_main_one_and_touches_no_other_table(
    kind, database_server, monkeypatch
):
    """The database has no main store, so a statement that lacks the prefix fails."""
    shop, server = HostedShop("tea", "0123456789ab"), database_server(kind)
    with (
        Database(parse_url(server.new_database())) as plain,
        Database(parse_url(server.new_database())) as main,
    ):
        write_second_release(plain)
        migrate(plain)
        monkeypatch.setattr(
            "tests.production.test_second_release.sql",
            lambda _, text: sql(main, re.sub(r"\b(INTO|FROM) ", rf"\1 {shop.prefix}", text)),
        )
        write_second_release(connect_shop(main, shop))
        hosted = open_shop(main, shop)
        with hosted.connection() as connection:
            assert stored_schema(connection) == SCHEMA
        assert contents(hosted) == contents(plain)
        found = inspect(main.engine)
        names = {*metadata.tables, VERSION_TABLE}
        assert set(found.get_table_names()) == {shop.prefix + name for name in names}
        for name, table in metadata.tables.items():
            indexes = {index["name"] for index in found.get_indexes(shop.prefix + name)}
            assert indexes == {shop.prefix + index.name for index in table.indexes}


@pytest.mark.parametrize("kind", SERVERS)
def test_the_commands_work_for_a_user_with_few_connections(kind, database_server, tmp_path):
    server = database_server(kind)
    url = server.new_user(server.new_database(), connections=5, is_owner=True)
    with Host(tmp_path, url) as host:
        host.add("tea", "1")
        host("shops copy tea staging")
        host("shops remove tea --yes")
        assert sold(host.open("staging")) == ["1"]
        shop = host.shop("staging")
    # As a trainer does, whose first use of the database is to open a shop.
    with Database(parse_url(url)) as unused, open_shop(unused, shop) as database:
        assert sold(database) == ["1"]


def test_a_stalled_shop_leaves_the_others_some_of_few_connections(database_server, tmp_path):
    server, may_go_on, stalled = database_server("postgresql"), threading.Event(), []
    url = server.new_user(server.new_database(), connections=20, is_owner=True)

    def stall(database):
        with database.session():
            stalled.append(database)
            assert may_go_on.wait(120)

    with Host(tmp_path, url) as host, ThreadPoolExecutor(MOST_IDLE) as threads:
        tea, hats = host.add("tea"), host.add("hats", "1")
        calls = [threads.submit(stall, tea) for _ in range(MOST_IDLE)]
        try:
            eventually(lambda: len(stalled) >= MOST_IDLE // 2)
            assert (sold(hats), host.names()) == (["1"], ["hats", "tea"])
            assert len(stalled) == MOST_IDLE // 2
        finally:
            may_go_on.set()
        assert [call.result() for call in calls] == [None] * MOST_IDLE
