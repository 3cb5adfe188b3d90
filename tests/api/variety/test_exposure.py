"""A new hit among customers who have bought all the old favourites."""

import random
import time
from collections import Counter
from unittest.mock import patch

import pytest

from app.training import ranker
from tests.api.harness import DAY, Api, event
from tests.api.variety.checks import lists

HEAVY = [f"heavy{n}" for n in range(60)]


def lists_led_by_the_hit(folder):
    """How many heavy customers have it among their first four, and how many of 20 others."""
    rng, now, events = random.Random(0), int(time.time()), []

    def order(user, products, days_ago):
        line = {"order_id": f"order{len(events)}", "timestamp": now - int(days_ago * DAY)}
        events.extend(event(user, product, **line) for product in products)

    def favourites(count):
        return sorted({f"p{int(80 * rng.random() ** 2)}" for _ in range(count)})

    for user in HEAVY:
        for _ in range(8):
            order(user, favourites(5), rng.uniform(0, 300))
    for n in range(300):
        order(f"light{n}", favourites(2), rng.uniform(0, 300))
    for n in range(80):
        order(f"fan{n}", ["hit", *favourites(1)], rng.uniform(0, 10))
    with Api(folder) as api:
        api.post("events", events)
        api.train()
        groups = HEAVY, [f"light{n}" for n in range(20)]
        answers = (lists(api, "recommendations", [{"user_id": u} for u in g], k=4) for g in groups)
        return [sum("hit" in ids for ids in each) for each in answers]


def test_a_hit_leads_at_most_a_third_of_the_heavy_customers_lists(tmp_path):
    heavy, light = lists_led_by_the_hit(tmp_path)
    assert 0 < heavy <= len(HEAVY) / 3 + 1
    assert light > 10


@pytest.mark.slow
def test_the_hit_would_lead_most_of_them_if_nothing_held_it_back(tmp_path):
    with patch.object(ranker, "exposure_of", lambda _, tables, *__: tables.exposure):
        heavy, _ = lists_led_by_the_hit(tmp_path)
    assert heavy > len(HEAVY) * 2 / 3


@pytest.mark.slow
def test_a_best_seller_that_variety_brings_forward_is_held_back_too(tmp_path):
    rng, now, events = random.Random(0), int(time.time()), []
    sizes = {"Cases": 150} | {f"Extras {letter}": 12 for letter in "abcdefghijklmnopqrstuvwx"}
    shelves = {kind: [f"{kind} {n}" for n in range(size)] for kind, size in sizes.items()}
    products = [
        {"product_id": each, "categories": [kind]} for kind in shelves for each in shelves[kind]
    ]
    extras = [each for kind in shelves if kind != "Cases" for each in shelves[kind]]

    def buy(user, shelf, count):
        for _ in range(count):
            product = shelf[int(len(shelf) * rng.random() ** 2)]
            events.append(event(user, product, timestamp=now - rng.randrange(300 * DAY)))

    for user in HEAVY:
        buy(user, shelves["Cases"], 30)
    for n in range(400):
        buy(f"light{n}", extras, 2)
    with Api(tmp_path) as api:
        api.post("products", products)
        api.post("events", events)
        api.train()
        shown = lists(api, "recommendations", [{"user_id": user} for user in HEAVY], k=4)
    counts = Counter(each for ids in shown for each in ids if each in extras)
    assert counts.total() >= 2 * len(HEAVY)
    assert max(counts.values()) <= len(HEAVY) * 0.4
