"""Backups of hosted shops, and of the main shop beside them."""

import pytest

from app.domain.errors import Problem
from app.store.database import Database, parse_url
from app.store.keys import read_keys
from app.store.shops import shop_file, stored_settings
from tests.api.harness import Api
from tests.databases import SERVERS
from tests.hosting.host import Host, sell, sold
from tests.production.test_backup import contents, keep_shop
from tests.production.test_schema import write_first_schema
from tests.production.test_second_release import write_second_release

pytestmark = pytest.mark.slow


def scopes(database):
    return sorted(key.scope for key in read_keys(database))


def test_a_shop_moves_through_hosts_on_every_database_and_back(tmp_path, database_server):
    file = tmp_path / "backup"
    with Api(tmp_path / "first/data") as api, Host(tmp_path / "first") as first:
        keep_shop(api)
        expected = contents(api.database)
        first(f"backup {file}")
    for n, url in enumerate([*(database_server(kind).new_database() for kind in SERVERS), None]):
        with Host(tmp_path / str(n), url) as host:
            tea = host.add("tea")
            host(f"restore --shop tea {file}")
            if n == 0:
                host("shops set tea timezone=Asia/Tokyo woocommerce_secret=hunter2")
                own = contents(tea)["shop_settings"]
            assert contents(tea) == expected | {"shop_settings": own}
            host(f"backup --shop tea {file}")
            told = host(f"restore {file}")
            assert contents(host.main) == expected
            assert "\nALSOBOUGHT_TIMEZONE=Asia/Tokyo\nALSOBOUGHT_WOOCOMMERCE_SECRET=(hid" in told


@pytest.mark.parametrize("write_release", [write_first_schema, write_second_release])
def test_a_released_backup_restores_into_a_hosted_shop(host, tmp_path, write_release):
    with Database(parse_url(url := f"sqlite:///{tmp_path}/old.db")) as old:
        write_release(old)
    with Host(tmp_path / "old", url) as released:
        released(f"backup --all {tmp_path}/saved")
    tea = host.add("tea")
    host("shops set tea seed=1")
    assert "keeps its own" in host(f"restore --shop tea {tmp_path}/saved/_main.backup")
    assert "1001" in host("export events --shop tea")
    assert (stored_settings(tea), host.shop("tea").revision) == ({"seed": "1"}, 2)


def test_restoring_the_main_shop_leaves_hosted_shops_and_operator_keys_alone(host, local):
    host.add("old")
    host("keys create --scope operator")
    host("keys create --scope read")
    host(f"backup {(file := host.folder / 'backup')}")
    host("shops remove old --yes")
    tea = host.add("tea", "1")
    host("keys create --scope operator")
    host(f"restore --yes {file}")
    assert (host.names(), sold(tea)) == (["tea"], ["1"])
    assert scopes(host.main) == ["operator", "operator", "read"]
    host(f"restore --yes --shop tea {file}")
    local(f"restore {file}")
    assert (scopes(tea), scopes(local.main), local.names()) == (["read"], ["read"], [])


def test_a_restore_undoes_settings_but_not_a_new_secret(local):
    tea = local.add("tea")
    local("backup --shop tea plain")
    local("shops set tea seed=1 woocommerce_secret=leaked")
    local("backup --shop tea set")
    local("shops set tea seed=2 woocommerce_secret=new")
    local("restore --yes --shop tea set")
    assert stored_settings(tea) == {"seed": "1", "woocommerce_secret": "new"}
    local("restore --yes --shop tea plain")
    assert stored_settings(tea) == {"woocommerce_secret": "new"}


def test_all_shops_are_saved_past_a_lost_one_which_a_restore_brings_back(host):
    sell(host.main, "0")
    host.add("broken", "1").close()
    host.add("main", "2")
    host("backup --all monday", shop="main")
    host.lose_store("broken")
    with pytest.raises(Problem, match=r"every shop is backed up, except broken$"):
        host("backup --all tuesday")
    saved = sorted(path.name for path in (host.folder / "tuesday").iterdir())
    assert saved == ["_main.backup", "main.backup"]
    for file, order_id in ("monday/broken", "1"), ("tuesday/_main", "0"), ("tuesday/main", "2"):
        host(f"restore --yes --shop broken {file}.backup")
        assert sold(host.open("broken")) == [order_id]


def test_a_damaged_file_fails_the_command_and_keeps_its_last_backup(local):
    local.add("broken", "1").close()
    local("shops add tea")
    local("backup --all saved")
    good = (local.folder / "saved/broken.backup").read_bytes()
    shop_file(local.main, local.shop("broken")).write_bytes(b"not a database" * 1000)
    done = local.run("backup", "--all", "saved", check=False)
    assert done.returncode == 1
    assert "adding --shop" in done.stderr
    assert "Backed up the shop tea" in done.stderr
    assert (local.folder / "saved/broken.backup").read_bytes() == good


def test_a_backup_refuses_a_wrong_target(local):
    local("shops add tea")
    for command, told in [
        (f"backup {shop_file(local.main, local.shop('tea'))}", "part of the store"),
        ("backup --all -", "needs a folder"),
        ("backup --all saved --shop tea", "either --all or --shop"),
    ]:
        with pytest.raises(Problem, match=told):
            local(command)
