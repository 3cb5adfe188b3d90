from collections import Counter

from app.domain.events import Event, Kind, Scale
from app.domain.values import DAY
from app.model.history import UNDATED
from app.store.apply import apply
from app.store.database.paging import PAGE
from app.training import dataset
from tests.training.shops import NOW


def test_only_old_browsing_is_left_out_of_a_large_log(database, monkeypatch):
    kinds = Kind.PURCHASE, Kind.VIEW, Kind.CART, Kind.DISLIKE
    apply(database, [Event(f"u{n}", "p", kind, NOW - n * DAY) for n in range(5) for kind in kinds])
    assert len(dataset.load(database, Scale())[0]) == 20

    monkeypatch.setattr(dataset, "MOST_BROWSING", 4)
    log, data = dataset.load(database, Scale())
    ages = (NOW - log.times) // DAY
    assert [int(ages[log.kinds == kind].max()) for kind in kinds] == [4, 1, 1, 4]
    assert (len(log), data.unread_events) == (14, 6)


def test_every_event_is_read_once_whatever_its_ids_and_wherever_a_page_ends(database):
    ids = ['a,"b"', "back\\slash", "a ", "A", "😀é", "null", "12", "x" * 190, "line\nbreak"]
    sizes = {"crawler": PAGE + 500, **{f"guest{n}": 7 for n in range(PAGE // 5)}}
    sent = [
        Event(user, ids[n % len(ids)], Kind.VIEW, NOW - n if n else None)
        for user, size in sizes.items()
        for n in range(size)
    ]
    apply(database, sent, live=False)

    log, data = dataset.load(database, Scale())
    read = zip(log.products.tolist(), log.times.tolist(), strict=True)
    assert Counter((data.products[number].product_id, at) for number, at in read) == Counter(
        (event.product_id, event.at or UNDATED) for event in sent
    )
    assert sorted(Counter(log.users.tolist()).values()) == sorted(sizes.values())
