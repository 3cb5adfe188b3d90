"""`alsobought shops`, and `--shop` on the other commands."""

import os
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from app.domain.errors import Problem
from app.settings import read_settings
from app.shared_settings import shareable_variables
from app.store.connected_shop import ConnectedShop, read_connected_shop, replace_connected_shop
from app.store.keys import read_keys
from app.store.reads.figures import count_events_and_users
from app.store.reads.scans import all_events
from app.store.shops import stored_settings
from app.store.tables import rules
from app.store.tokens import Token, read_token
from tests.hosting.host import sell, sold

pytestmark = pytest.mark.slow


def test_add_tells_the_address_and_makes_no_key(local):
    told = local("shops add green-tea")
    assert "/shops/green-tea/" in told
    assert "keys create --shop green-tea" in told
    assert read_keys(local.open("green-tea")) == []
    with pytest.raises(Problem, match="already a shop named green-tea"):
        local("shops add green-tea")


@pytest.mark.parametrize("name", ["Tea", "a_b", "../tea", "", "-tea", "té", "tea\n", "/", "a" * 64])
def test_a_wrong_name_is_refused(local, name):
    with pytest.raises(Problem, match="lower-case letters"):
        local(["shops", "add", "--", name])
    assert not local.data_dir.exists()


def test_remove_asks_and_leaves_nothing(host):
    host.add("a" * 63, "1")
    before = host.traces()
    host.add("tea", "1")
    (models := host.settings.for_shop(host.shop("tea"), {}).model_dir).mkdir(parents=True)
    (models / "model.safetensors").touch()
    with pytest.raises(Problem, match="nothing was changed"):
        host("shops remove tea", input="n\n")
    assert "events: 1" in host("shops remove tea", input="y\n")
    assert host.traces() == before
    with pytest.raises(Problem, match="no shop named 'tea'"):
        host("shops remove tea --yes")


def test_models_of_a_shop_removed_elsewhere_go_and_an_unknown_store_stays(local):
    local("shops add tea")
    for name in "gone-1", "lost-2":
        (local.data_dir / "shops" / name / "models").mkdir(parents=True)
    (lost := local.data_dir / "shops/lost-2/alsobought.db").touch()
    local("shops list")
    assert lost.exists()
    assert not (local.data_dir / "shops/gone-1").exists()


def test_a_damaged_shop_is_listed_and_can_be_removed(host):
    host("shops add broken")
    host.add("tea", "1", "2")
    host.lose_store("broken")
    *_, broken, tea = host("shops list").splitlines()
    assert "missing or empty" in broken
    assert tea.split() == ["tea", "2", "2", "not", "yet"]
    with pytest.raises(Problem, match="except broken"):
        host("migrate")
    host("migrate --shop tea")
    host("shops remove broken", input="y\n")
    assert "every hosted shop (1)" in host("migrate")


def test_settings_are_set_shown_and_unset(host):
    tea = host.add("tea")
    host("shops set tea timezone=Europe/Berlin ALSOBOUGHT_SEED=3 woocommerce_secret=hunter2=")
    told = host("shops set tea seed= include-purchased=true") + host("shops show tea")
    assert "hunter2" not in told
    assert told.endswith("timezone=Europe/Berlin\nwoocommerce_secret=(hidden)\n")
    assert stored_settings(tea) == {
        "include_purchased": "true",
        "timezone": "Europe/Berlin",
        "woocommerce_secret": "hunter2=",
    }
    assert host.shop("tea").revision == 2


@pytest.mark.parametrize(
    ("pair", "told"),
    [
        ("timezone=Mars/Olympus", "^timezone: "),
        ("timezone=Europe", "^timezone: "),
        ("rating_min=7", "rating_min must be below rating_max"),
        ("alpha=nan", "^alpha: "),
        ("timzone=UTC", "did you mean timezone"),
        ("colour=red", "those are train_interval"),
        ("data_dir=/srv", "set ALSOBOUGHT_DATA_DIR"),
        ("api_key=secret", "keys create"),
        ("timezone", "NAME=VALUE"),
    ],
)
def test_a_wrong_setting_changes_nothing(local, pair, told):
    tea = local.add("tea")
    with pytest.raises(Problem, match=told):
        local(f"shops set tea seed=1 {pair}")
    assert (stored_settings(tea), local.shop("tea").revision) == ({}, 0)


def test_a_shop_inherits_only_what_is_the_installations(local, monkeypatch):
    local("shops add tea")
    monkeypatch.chdir(local.folder)
    given = {"API_KEY": "k", "WOOCOMMERCE_SECRET": "s", "SEED": "1", "TRAIN_INTERVAL": "9"}
    for name, value in (given | {"SHOP": "wine", "LOG_LEVEL": "error"}).items():
        monkeypatch.setenv(f"ALSOBOUGHT_{name}", value)
    main = read_settings()
    tea = main.for_shop(local.shop("tea"), {"alpha": "2", "api_key": "k", "data_dir": "/"})
    assert (tea.api_key, tea.woocommerce_secret, tea.seed, tea.alpha) == (None, None, 0, 2)
    assert (tea.shop, tea.train_interval, tea.log_level) == ("tea", 9, "error")
    assert tea.model_dir.is_relative_to(main.data_dir / "shops")
    assert main.shop is None
    assert "ALSOBOUGHT_SHOP" not in shareable_variables()


def test_the_shop_is_named_anywhere_or_by_the_environment(local):
    tea = local.add("tea")
    for command in "--shop tea keys create", "keys --shop=tea create", "keys create --shop tea":
        assert "Store:     the shop tea of" in local(command, shop="other")
    local("keys create", shop="tea")
    local("keys create --shop / --scope operator", shop="tea")
    local("keys create")
    assert (len(read_keys(tea)), len(read_keys(local.main))) == (4, 2)
    with pytest.raises(Problem, match="operator key"):
        local("keys create --shop tea --scope operator")
    assert "different names" in local("--shop tea keys list --shop wine", status=2)
    assert "empty" in local("keys list --shop ''", status=2)
    assert "all shops" in local("--shop tea serve", status=2)


@pytest.mark.parametrize(
    "command",
    ["import x.csv", "export events", "train", "backup b", "restore b", "migrate", "keys list"],
)
def test_an_unknown_shop_is_an_error_that_makes_nothing(local, command):
    with pytest.raises(Problem, match="no shop named 'tee'"):
        local(f"{command} --shop tee")
    assert os.listdir(local.folder) == []
    local("shops add tea")
    with pytest.raises(Problem, match="did you mean tea"):
        local(command, shop="tee")
    assert local.names() == ["tea"]


def test_a_shops_own_settings_hold_for_its_commands(host):
    tea = host.add("tea")
    host("shops set tea timezone=Asia/Tokyo rating_max=10")
    rows = "user_id,product_id,rating,timestamp\nada,mug,9,2025-06-15 09:00:00\n"
    (host.folder / "ratings.csv").write_text(rows)
    host("import ratings.csv --shop tea", timezone="America/Lima")
    assert "2025-06-15T00:00:00Z" in host("export events --shop tea")
    assert [event.rating for event in all_events(tea)] == [9]
    assert sold(host.main) == []


def test_a_copy_takes_one_moment_of_a_busy_shop_and_nothing_that_opens_it(host):
    tea, done = host.add("tea", "first"), Event()
    host("shops set tea timezone=Europe/Berlin woocommerce_secret=hunter2")
    host("keys create --shop tea")
    replace_connected_shop(tea, None, ConnectedShop("token", "tea.example"))
    tea.run(rules.insert(), id="rule", body="{}")

    def keep_selling():
        while not done.wait(0.01):
            sell(tea, os.urandom(8).hex())

    with ThreadPoolExecutor() as pool:
        selling = pool.submit(keep_selling)
        try:
            host("shops copy tea staging")
        finally:
            done.set()
        selling.result()
    copy = host.open("staging")
    assert {"first"} <= set(sold(copy)) < set(sold(tea))
    assert count_events_and_users(copy) == (len(sold(copy)),) * 2
    assert copy.rows(rules.select()) == tea.rows(rules.select())
    assert stored_settings(copy) == {"timezone": "Europe/Berlin"}
    assert (read_keys(copy), read_connected_shop(copy)) == ([], ConnectedShop())
    for token in Token.STORE_ID, Token.SESSION_KEY:
        assert read_token(copy, token) != read_token(tea, token)
    with pytest.raises(Problem, match="already a shop"):
        host("shops copy staging tea")


def test_a_copy_of_the_main_shop_takes_its_settings_from_the_environment(local):
    sell(local.main, "1")
    local("keys create --scope operator")
    given = {"catalogue_only": "false", "timezone": "Asia/Tokyo", "woocommerce_statuses": "a,b"}
    local("shops copy / tea", woocommerce_secret="hunter2", **given)
    tea = local.open("tea")
    assert (sold(tea), stored_settings(tea), read_keys(tea)) == (["1"], given, [])
