"""A large catalogue's words are indexed beside its writes."""

import threading

import pytest

from app.runtime import follower
from app.serving.state.content import ContentIndexer
from tests.api.harness import event
from tests.databases import eventually

MUGS = [{"product_id": f"mug{n}", "title": f"Stoneware mug {n}", "price": 9} for n in range(3)]
TEAPOTS = [
    {"product_id": f"pot{n}", "title": "Iron teapot", "price": 30, "categories": ["Teapots"]}
    for n in range(200)
]


class Gate:
    """Holds each building of the index on its thread until it is opened."""

    def __init__(self, monkeypatch):
        self.is_reached, self.is_open, self.faults = threading.Event(), threading.Event(), []
        build = ContentIndexer.build

        def held(*arguments):
            self.is_reached.set()
            assert self.is_open.wait(60)
            if self.faults:
                raise self.faults.pop()
            return build(*arguments)

        monkeypatch.setattr(ContentIndexer, "build", held)


@pytest.fixture
def gate(api, monkeypatch):
    api.post("products", MUGS)
    api.post("events", [event(f"u{n}", f"mug{n % 3}") for n in range(9)])
    monkeypatch.setattr(follower, "MOST_INDEXED_AT_ONCE", 0)
    monkeypatch.setattr(follower, "STALL_SECONDS", 60)
    gate = Gate(monkeypatch)
    yield gate
    gate.is_open.set()


def alike(api, product_id):
    return set(api.ids("similar", product_id=product_id, k=200, fallback=False))


def test_a_small_catalogue_has_a_products_words_when_the_write_is_answered(api):
    api.post("products", MUGS + TEAPOTS[:1])
    api.post("products", TEAPOTS[1:2])
    assert alike(api, "pot0") == {"pot1"}


def test_writes_show_while_the_words_are_indexed_and_the_words_follow(api, gate):
    api.post("products", TEAPOTS[:2])
    assert gate.is_reached.wait(60)
    # These outgrow the catalogue's arrays, and change what the thread has been given.
    api.post("products", TEAPOTS[2:])
    api.post("products", [{"product_id": "mug0", "title": "Iron teapot", "price": 31}])
    api.post("products", [{"product_id": "pot2", "parent_id": "pot3"}])
    api.post("events", [event("ada", "pot199")])
    teapots = {each["product_id"] for each in TEAPOTS} - {"pot2"}
    assert set(api.ids("popular", category="Teapots", k=200)) == teapots
    assert api.ids("popular", min_price=31) == ["mug0"]
    assert api.ids("buy-again", user_id="ada") == ["pot199"]
    for name in "similar", "bought-together", "recommendations":
        assert api.ids(name, product_id="pot199")
    assert not alike(api, "pot0")

    gate.is_open.set()
    eventually(lambda: alike(api, "pot0") == teapots - {"pot0"} | {"mug0"})
    followed = api.products("similar", product_id="pot0")
    api.restart()
    assert api.products("similar", product_id="pot0") == followed


def test_a_model_that_arrives_meanwhile_is_served_with_the_new_words(api, gate):
    api.post("products", TEAPOTS[:2])
    assert gate.is_reached.wait(60)
    training = threading.Thread(target=api.train)
    training.start()
    api.post("products", TEAPOTS[2:3])
    gate.is_open.set()
    training.join()
    eventually(lambda: {"pot1", "pot2"} <= alike(api, "pot0"))
    assert api.get("popular")["model"]


def test_indexing_that_fails_is_tried_again(api, gate):
    gate.faults.append(MemoryError())
    gate.is_open.set()
    api.post("products", TEAPOTS[:2])
    eventually(lambda: alike(api, "pot0") == {"pot1"})
    assert not gate.faults
