"""Attributes and tags as filters, and the lists that need no model."""

import pytest

from tests.api.harness import DAY, Api, T, event


def variant(parent, size, colour=None, **more):
    attributes = {"size": size, "colour": colour}
    return {"product_id": f"{parent}-{size}", "parent_id": parent, "attributes": attributes} | more


@pytest.fixture(scope="module")
def clothes(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("clothes")) as api:
        products = [
            {"product_id": "shirt", "attributes": {"colour": "red", "size": ["M", "L"]}},
            variant("shirt", "M", available=False, tags=["clearance"]),
            variant("shirt", "L", tags=["sale"]),
            {"product_id": "coat", "attributes": {"margin": 0.5}},
            variant("coat", "M", "blue"),
            variant("coat", "L", "red"),
            {
                "product_id": "hat",
                "attributes": {"Size": ["S", "m"], "colour": "RED", "margin": 0.3},
            },
            {"product_id": "shoe", "attributes": {"size": "42", "margin": "-0.1", "time": "9:30"}},
            {"product_id": "gift"},
        ]
        api.post("products", products)
        yield api


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"attribute": "size:M"}, "coat hat"),
        ({"attribute": ["size:M", "colour:red"]}, "hat"),
        ({"attribute": ["size:M", "size:L", "colour:red"]}, "coat hat shirt"),
        ({"attribute": ["size:L", "margin:0.3.."]}, "coat"),
        ({"attribute": "margin:..0.3"}, "hat shoe"),
        ({"attribute": ["margin:-1..1", "margin:0..0.1"]}, "coat hat shoe"),
        ({"attribute": "size:0.."}, "shoe"),
        ({"attribute": " SIZE : 42.0"}, "shoe"),
        ({"attribute": "time:9:30"}, "shoe"),
        ({"attribute": "fabric:wool"}, ""),
        ({"attribute": ["size:M", "size:"]}, "coat gift hat"),
        ({"attribute": ["margin:..0", "margin:"]}, "gift shirt shoe"),
        ({"exclude_attribute": "colour:"}, "coat hat shirt"),
        ({"exclude_attribute": "colour:red"}, "coat gift shoe"),
        ({"attribute": "size:L", "exclude_attribute": "colour:red"}, ""),
        ({"tag": "sale"}, "shirt"),
        ({"tag": "clearance"}, ""),
        ({"exclude_tag": ["Sale", "clearance"]}, "coat gift hat shoe"),
        ({"only": ""}, "coat gift hat shirt shoe"),
    ],
)
def test_a_filter_is_true_of_one_available_variant(clothes, filters, expected):
    assert sorted(clothes.ids("popular", **filters)) == expected.split()


@pytest.mark.parametrize("condition", ["size", ":M", "size:5..1", "size:0,3.."])
def test_an_attribute_filter_that_cannot_be_read_is_refused(clothes, condition):
    answer = clothes.call("GET", "popular", attribute=condition)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("attribute: ")


def test_an_empty_only_in_json_matches_nothing(clothes):
    lists = [{"list": "popular", "only": only} for only in ([], None, ["hat"])]
    answers = clothes.post("batch", {"lists": lists})["lists"]
    assert [len(each["products"]) for each in answers] == [0, 5, 1]


def test_newest_goes_by_when_a_product_was_created_or_first_seen(api):
    dated = [{"product_id": p, "created_at": T + n * DAY} for n, p in enumerate("bca")]
    api.post("products", [*dated, {"product_id": "today"}])
    api.post("products", {"product_id": "b", "price": 3})
    api.post("events", [event("u", "b"), event("u", "uncatalogued")])
    assert api.ids("popular", by="newest", fallback=False) == ["today", "a", "c", "b"]


def test_recently_viewed_has_each_product_once_and_the_latest_first(api):
    api.post("products", [{"product_id": "a1", "parent_id": "a"}, {"product_id": "b", "boost": 9}])
    views = [event("u", p, "view", timestamp=T + n) for n, p in enumerate(["a", "b", "c", "a1"])]
    api.post("events", [*views, event("u", "c"), event("u", "d", "cart"), event("v", "e")])
    assert api.ids("recently-viewed", user_id="u") == ["a", "c", "b"]
    assert api.ids("recently-viewed", user_id="u", product_id="a1", k=1) == ["c"]
    assert api.ids("recently-viewed", user_id="v") == []


def test_rerank_gives_back_every_id_once_with_unlisted_ones_last(api):
    sales = {"a": 1, "b1": 3, "c": 2, "gone": 4, "disliked": 5, "other": 6}
    api.post("events", [event(f"u{n}", p) for p, count in sales.items() for n in range(count)])
    api.post("events", [event("me", "c"), event("me", "disliked", "dislike")])
    api.post("events", [event(f"v{n}", "b1") for n in range(2)])
    api.post("products", [{"product_id": "b1", "parent_id": "b"}])
    api.post("products", [{"product_id": "gone", "available": False}])
    given = ["new", "a", "gone", "b1", "a", "disliked", "c"]
    listed = api.products("rerank", user_id="me", only=given, details=True)
    assert [p["product_id"] for p in listed] == ["b1", "c", "a", "new", "gone", "disliked"]
    assert [p["reason"] == "unlisted" for p in listed] == [False] * 3 + [True] * 3
    page = [{"list": "popular", "k": 1}, {"list": "rerank", "only": ["a", "other"]}]
    assert len(api.post("batch", {"lists": page, "distinct": True})["lists"][1]["products"]) == 2
    assert api.call("GET", "rerank", only="a", k=1).status_code == 422


def test_a_search_with_no_results_does_not_fail_its_pages_batch(api):
    api.post("events", event("ada", "mug"))
    page = [{"list": "popular"}, {"list": "rerank", "user_id": "ada", "only": []}]
    page.append({"list": "rerank", "only": [], "against": ["mug"]})
    lists = api.post("batch", {"lists": page})["lists"]
    assert [len(each["products"]) for each in lists] == [1, 0, 0]
