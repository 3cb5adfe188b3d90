from app.domain.attribution import MOST_PLACEMENTS
from tests.api.harness import DAY, T, event


def figures(api, **period):
    placements = api.get("reports", **period)["placements"]
    return {
        p["placement"]: (p["served"], p["clicks"], p["orders"], p["revenue"]) for p in placements
    }


def test_the_report_matches_a_worked_example(any_api):
    api = any_api
    home, _, cart = (
        api.get("popular", placement=p)["recommendation_id"] for p in ("home", "home", "购物车")
    )

    def order(id, user, day, **lines):
        given = [
            {"product_id": p, "quantity": q, "price": price} for p, (q, price) in lines.items()
        ]
        api.ok(
            "PUT", "orders", {"user_id": user, "timestamp": T + day * DAY, "lines": given}, id=id
        )

    api.post("products", {"product_id": "pan_large", "parent_id": "pan"})
    clicks = [
        event("guest", "pan", "view", recommendation_id=home, timestamp=T),
        event("guest", "lid", "cart", recommendation_id=cart, timestamp=T + DAY),
        event("late", "pan", "view", recommendation_id=home, timestamp=T),
    ]
    api.post("events", clicks)
    order("1", "ada", 2, pan_large=(3, 40), lid=(1, 7.5), soap=(1, 99))
    order("2", "late", 8, pan=(1, 40))
    order("3", "late", -1, pan=(1, 40))
    assert figures(api) == {"home": (2, 2, 0, 0), "购物车": (1, 1, 0, 0)}

    api.post("merges", {"from": "guest", "into": "ada"})
    api.post("events", clicks)
    order("1", "ada", 2, pan_large=(3, 40), lid=(1, 7.5), soap=(1, 99))
    assert figures(api) == {"home": (2, 2, 1, 120), "购物车": (1, 1, 1, 7.5)}

    order("1", "ada", 2, pan_large=(2, 40), soap=(1, 99))
    assert figures(api) == {"home": (2, 2, 1, 80), "购物车": (1, 1, 0, 0)}
    assert figures(api, **{"from": T + DAY, "to": "2025-06-17"}) == {
        "home": (0, 0, 1, 80),
        "购物车": (0, 1, 0, 0),
    }


def test_the_last_click_earns_a_purchase_once(api):
    first, last = (api.get("popular", placement=p)["recommendation_id"] for p in ("first", "last"))
    api.post("events", event("u", "a", "view", recommendation_id=first, timestamp=T))
    api.post("events", event("u", "a", "view", recommendation_id=last, timestamp=T + 1))
    api.post("events", event("u", "a", price=10, order_id="1", timestamp=T + 1))
    assert figures(api) == {"first": (1, 1, 0, 0), "last": (1, 1, 1, 10)}


def test_lists_served_survive_a_restart(api):
    api.post("batch", {"lists": [{"list": "popular"}, {"list": "similar", "product_id": "a"}]})
    api.restart()
    assert figures(api) == {"popular": (1, 0, 0, 0), "similar": (1, 0, 0, 0)}


def test_placements_are_bounded_and_made_up_ids_go_under_other(api):
    for start in range(0, MOST_PLACEMENTS + 20, 20):
        lists = [{"list": "popular", "placement": f"p{n}"} for n in range(start, start + 20)]
        api.post("batch", {"lists": lists})
    api.post("events", event("u", "a", "view", recommendation_id="made-up"))
    report = figures(api)
    assert len(report) == MOST_PLACEMENTS + 1
    assert report["other"] == (20, 1, 0, 0)
