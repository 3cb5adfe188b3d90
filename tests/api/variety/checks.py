"""The rules of docs/api/lists.md#variety, for the ids of the fashion shop."""

from collections import Counter

from tests.api.variety.fashion_shop import audience, kind

WHOLE = 200
"""A `k` that gives every product."""


def lists(shop, name, questions, **more):
    """The ids of each answer. A batch spares the tests most of their time."""
    entries = [{"list": name, **question, **more} for question in questions]
    return [
        [each["product_id"] for each in answer["products"]]
        for start in range(0, len(entries), 10)
        for answer in shop.post("batch", {"lists": entries[start : start + 10]})["lists"]
    ]


def on_pages(pages):
    return [{"product_id": page} for page in pages]


def guard(shop, name, questions, holds, **more):
    """`holds(question, ids)` is true of every list, and false of some with `variety=false`."""

    def broken(**flag):
        answers = lists(shop, name, questions, **{"k": 12} | more | flag)
        assert all(answers)
        return [pair for pair in zip(questions, answers, strict=True) if not holds(*pair)]

    assert broken() == []
    assert broken(variety=False), f"nothing tempts {name} to break {holds.__name__}"


def windows(ids):
    return [ids[start : start + 4] for start in range(max(len(ids) - 3, 1))]


def _cart(question):
    asked = question["product_id"]
    return [asked] if isinstance(asked, str) else asked


def starts_with_two_of_its_kind(question, ids):
    return [*map(kind, ids[:4])].count(kind(question["product_id"])) >= 2


def is_of_other_kinds(question, ids):
    return {*map(kind, ids)}.isdisjoint(map(kind, _cart(question)))


def suits_the_audience(question, ids):
    return {*map(audience, ids)} <= {"all", *map(audience, _cart(question))}


def has_at_most_two_of_a_kind(_, ids):
    return all(max(Counter(map(kind, window)).values()) <= 2 for window in windows(ids))


PAGE_RULES = [
    ("similar", starts_with_two_of_its_kind),
    ("similar", suits_the_audience),
    ("bought-together", is_of_other_kinds),
    ("bought-together", has_at_most_two_of_a_kind),
    ("bought-together", suits_the_audience),
]
