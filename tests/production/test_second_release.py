"""A store and a backup of the second release. The expected figures are those that it gave."""

from pathlib import Path

from app.cli import exporting, importing
from app.cli.backup import back_up, restore
from app.store.database import Database, parse_url
from app.store.migrate import migrate
from tests.api.harness import Api, T, event
from tests.production.promises import sql
from tests.production.test_backup import settings_of
from tests.production.test_schema import check_matches_tables
from tests.production.test_upgrade import migrate_through_crashes

HOME, MIXED = "60034c209b9f12df.aG9tZQ", "60034c209b9f12e0.bWl4ZWQ.qohj_hyW"
SENT = [
    event("guest", "mug", "view", recommendation_id=HOME, timestamp=T + 10),
    event("guest", "mug", "view", recommendation_id=HOME, timestamp=T + 15),
    event("guest", "mug", "view", recommendation_id=MIXED, event_id="v1"),
    event(None, "咖啡", "view", recommendation_id=MIXED, timestamp=T + 10),
    event("guest", "mug-xl", order_id="1001", price=11, currency="EUR", timestamp=T + 20),
    event("ada", "咖啡", price=5, currency="EUR", timestamp=T + 30),
    event("guest", "咖啡", price=3, currency="EUR", event_id="p1"),
    event("ada", "咖啡", "rating", rating=4.5, timestamp=T + 40),
    event("gone", "mug", order_id="1002", timestamp=T + 50),
]


def write_second_release(database):
    migrate(database, "0002")
    for table in "changes", "tokens", "worker", "write_lock":
        sql(database, f"DELETE FROM {table}")
    rows = Path(__file__).with_name("second_release_shop.sql").read_text("utf-8")
    for statement in rows.split(";")[:-1]:
        sql(database, statement)


def revenue(api):
    found = api.get("experiment")
    return [(found[group]["orders"], found[group]["revenue"]) for group in ("control", "treatment")]


def check_figures(api):
    home, mixed = api.get("reports")["placements"]
    figures = {"served": 1, "clicks": 2, "orders": 1, "revenue": 11}
    assert home == {"placement": "home", "currency": "EUR", **figures}
    assert (mixed["clicks"], mixed["comparison"]["ours"], mixed["comparison"]["shop"]) == (2, 1, 1)
    by_product = api.get("reports", by="product")
    mug = {"product_id": "mug", "title": "Blue mug", "currency": "EUR", "units": 1, "revenue": 11}
    assert by_product["products"] == [mug]
    total = {"currency": "EUR", "revenue": 11, "shop_revenue": 42, "share": 0.2619}
    assert by_product["totals"] == [total]
    assert revenue(api) == [(2, 24), (3, 18)]
    assert api.get("status").items() >= {"events": 9, "users": 2, "products": 2}.items()


def check_is_whole(api):
    check_matches_tables(api.database)
    check_figures(api)
    ada = api.ok("GET", "users", id="guest")
    assert (ada["user_id"], ada["interests"], len(ada["events"])) == ("ada", ["gift"], 8)
    mug = {"title": "Blue mug", "price": 9.5, "attributes": {"colour": "blue", "size": ["M", "L"]}}
    assert api.ok("GET", "products", id="mug").items() >= mug.items()
    assert api.call("GET", "products", id="old").status_code == 404
    rule = {
        "id": "no-mug",
        "action": "block",
        "products": {"only": ["mug"]},
        "placements": ["cart"],
    }
    rule |= {"paused": False, "updated_at": None, "updated_by": None}
    api.ok("PUT", "rules", rule, id="no-mug")
    assert api.get("rules")["rules"] == [rule]
    keys = [{"X-API-Key": "ab_" + 48 * digit} for digit in "01"]
    assert [api.client.get("/v1/keys/current", headers=key).status_code for key in keys] == [
        200,
        401,
    ]

    assert api.post("events", SENT)["ignored"] == 1
    exporting.events(api.settings, file := api.settings.data_dir / "events.csv")
    importing.run(api.settings, [str(file)])
    check_figures(api)

    # Each purchase with no order is still tied to its sale, whichever id it was first sent with.
    refunds = [each | {"quantity": 0} for each in ada["events"] if each["type"] == "purchase"]
    api.post("events", [each | {"user_id": "ada"} for each in refunds])
    assert revenue(api) == [(1, 19), (0, 0)]
    total = {"currency": "EUR", "revenue": 0, "shop_revenue": 19, "share": 0}
    assert api.get("reports", by="product") == {"products": [], "totals": [total]}


def test_the_store_opens_whole_after_an_upgrade_that_kept_crashing(database_url, tmp_path):
    with Database(parse_url(database_url)) as database:
        write_second_release(database)
        assert migrate_through_crashes(database, "ALTER|CREATE|DELETE|INSERT|UPDATE", 6) > 10
    with Api(tmp_path, database_url=database_url) as api:
        check_is_whole(api)


def test_the_backup_restores_whole(database_url, tmp_path):
    with Database(parse_url(old := f"sqlite:///{tmp_path}/old.db")) as database:
        write_second_release(database)
    back_up(settings_of(tmp_path, old), tmp_path / "backup")
    restore(settings_of(tmp_path, database_url), tmp_path / "backup", is_confirmed=False)
    with Api(tmp_path, database_url=database_url) as api:
        check_is_whole(api)


def test_past_earnings_get_their_products_unless_the_history_no_longer_gives_them(tmp_path):
    with Database(parse_url(url := f"sqlite:///{tmp_path}/old.db")) as database:
        write_second_release(database)
        lines = f'{{"tea":[2.0,1.5,"{HOME}"],"pot":[1.0,8.0,null]}}'
        for statement in (
            f"INSERT INTO orders VALUES ('anon', NULL, {T}, '{lines}', NULL, 0, 'EUR', NULL)",
            "UPDATE placement_figures SET orders = 2, revenue = '140000' WHERE orders = 1",
            # The click on the mug earned this variant, which has since left its parent.
            "UPDATE products SET parent_id = NULL",
        ):
            sql(database, statement)
    with Api(tmp_path, database_url=url) as api:
        assert api.get("reports", by="product") == {
            "products": [{"product_id": "tea", "currency": "EUR", "units": 2, "revenue": 3}],
            "totals": [{"currency": "EUR", "revenue": 14, "shop_revenue": 53, "share": 0.2642}],
        }
        for order_id in "anon", "1001":
            api.ok("DELETE", "orders", id=order_id)
        assert api.get("reports", by="product") == {
            "products": [],
            "totals": [{"currency": "EUR", "revenue": 0, "shop_revenue": 31, "share": 0}],
        }
