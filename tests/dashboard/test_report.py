"""The Report page and its file."""

import csv
import io
import random
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

import pytest

from app.dashboard.report.period import parse_period
from app.dashboard.wording import money
from app.store.proof.experiments import end_experiment, start_experiment
from tests.api.harness import Api, event
from tests.api.test_reports import listed, sell
from tests.dashboard.test_site import text

# Berlin's summer time began within March 2025, so the month began at 23:00 UTC and ended at 22:00.
FEBRUARY = datetime(2025, 1, 31, 23, tzinfo=UTC)
MARCH = datetime(2025, 2, 28, 23, tzinfo=UTC)
APRIL = datetime(2025, 3, 31, 22, tzinfo=UTC)
SECOND = timedelta(seconds=1)
PRODUCTS = [f"p{n}" for n in range(14)]


def download(api, **period):
    answer = api.client.get("/report", params=period | {"format": "csv"})
    assert answer.content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def trade(api):
    """Sends orders, clicks and refunds, and returns a bookkeeper's lines of what was kept."""
    dice, books, events, refunds = random.Random(0), [], [], []
    edges = [edge + shift for edge in (FEBRUARY, MARCH, APRIL) for shift in (-SECOND, 0 * SECOND)]
    times = 3 * edges + [FEBRUARY + dice.randrange(65 * 86_400) * SECOND for _ in range(130)]
    for n, at in enumerate(times):
        user, currency, kept = f"u{n}", dice.choice(["EUR", "EUR", "CHF"]), {}
        for product in dice.sample(PRODUCTS, 3):
            price, quantity = Decimal(dice.randrange(1, 99_999)) / 1_000, dice.randint(1, 4)
            placement, hours = dice.choice(["home", "cart", None]), dice.choice([1, 160, 175])
            if placement:
                click = {"timestamp": (at - timedelta(hours=hours)).isoformat()}
                events.append(
                    event(user, product, "view", recommendation_id=listed(placement), **click)
                )
            line = {"price": str(price), "quantity": quantity, "currency": currency}
            events.append(event(user, product, order_id=n, timestamp=at.isoformat(), **line))
            kept[product] = quantity if n % 4 else dice.randrange(quantity)
            earner = placement if hours <= 7 * 24 else None
            books.append((at, currency, earner, product, kept[product], kept[product] * price, n))
        if not n % 4:
            refunds.append((n, [{"product_id": p, "quantity": q} for p, q in kept.items()]))
    api.post("events", events)
    for n, lines in refunds:
        api.ok("PUT", "orders", {"lines": lines}, id=str(n))
    return books


def sums(books, start, end):
    revenue, units, orders = Counter(), Counter(), defaultdict(set)
    for at, currency, placement, product, quantity, amount, order in books:
        if start <= at < end and quantity:
            revenue["The whole shop", currency] += amount
            for name in ("Earned by the lists", placement, product) if placement else ():
                revenue[name, currency] += amount
                units[name, currency] += quantity
                orders[name, currency].add(order)
    return revenue, units, orders


def test_a_month_agrees_to_the_cent_with_a_bookkeepers_figures(tmp_path, database_url):
    with Api(tmp_path, database_url=database_url, timezone="Europe/Berlin") as api:
        books = trade(api)
        rows, page = download(api, month="2025-03"), text(api, "/report?month=2025-03")
    (revenue, units, orders), before = sums(books, MARCH, APRIL), sums(books, FEBRUARY, MARCH)[0]

    found = {(r["product_id"] or r["name"], r["currency"]): r for r in rows if r["revenue"]}
    assert {key: Decimal(row["revenue"]) for key, row in found.items()} == revenue
    for key, row in found.items():
        if row["part"] == "product":
            assert int(row["units"]) == units[key]
        else:
            assert Decimal(row["revenue_before"]) == before[key]
            assert Decimal(row["change"]) == round(revenue[key] / before[key] - 1, 4)
        if row["part"] == "placement":
            assert int(row["orders"]) == len(orders[key])

    def cents(amount):
        return f"{amount.quantize(Decimal('0.01'), ROUND_HALF_UP):,}"

    assert "March 2025 Compared with February 2025." in page
    for code in "EUR", "CHF":
        lists, shop = revenue["Earned by the lists", code], revenue["The whole shop", code]
        assert f"Earned by the lists {cents(lists)} {code}" in page
        assert f"from {cents(before['Earned by the lists', code])} {code}" in page
        assert f"Share of the shop’s revenue {lists / shop:.1%}" in page
        assert f"The shop’s revenue {cents(shop)} {code}" in page
        best = sorted(PRODUCTS, key=lambda product: -revenue[product, code])[:10]
        table = [f"Product {p} {units[p, code]} {cents(revenue[p, code])} {code}" for p in best]
        rest = lists - sum(revenue[product, code] for product in best)
        assert f"{' '.join(table)} All other products {cents(rest)} {code}" in page


@pytest.mark.parametrize(
    ("asked", "name", "before"),
    [
        (("", "", ""), "February 2026", "January 2026"),
        (("2025-12", "", ""), "December 2025", "November 2025"),
        (("2026-03", "", ""), "1 Mar to 30 Mar 2026", "February 2026"),
        (("", "2025-10-01", "2025-12-31"), "1 Oct to 31 Dec 2025", "1 Jul to 30 Sep 2025"),
        (("", "2026-01-01", "2026-12-31"), "1 Jan to 30 Mar 2026", "1 Jan to 30 Mar 2025"),
        (("", "2025-12-29", "2026-01-04"), "29 Dec 2025 to 4 Jan 2026", "22 Dec to 28 Dec 2025"),
        (("", "2026-03-30", "2026-04-05"), "30 Mar 2026", "29 Mar 2026"),
    ],
)
def test_a_period_is_compared_with_its_like(asked, name, before):
    today = date(2026, 3, 30)
    period = parse_period(*asked, today)
    assert (period.until(today).name, period.before(today).name) == (name, before)


def test_a_wrong_period_is_explained_beside_the_form(api):
    for query, reason in {
        "month=December": "the month must be written like 2026-03",
        "month=9999-12": "December 9999 has not begun",
        "month=0001-01": "the year must be from 2000",
        "from=2025-04-01&to=2025-04-31": "the last day must be a date",
        "from=2025-04-01": "the last day must be a date",
        "from=2025-04-02&to=2025-04-01": "the first day is after the last",
        "from=2025-04-01&to=9999-12-31&format=csv": "the year must be from 2000",
    }.items():
        assert f"Show dates There is no report, because {reason}" in text(
            api, f"/report?{query}", 422
        )
    assert "showed no lists and had no revenue" in text(
        api, "/report?from=2000-01-01&to=2025-12-31"
    )


def test_a_placement_that_stopped_earning_is_shown_and_users_text_stays_text(api):
    api.post("products", {"product_id": "a", "title": "=1+1<b>"})
    sell(api, "May", 8, placement="-gone", timestamp="2025-05-10")
    sell(api, "June", 5, placement="@new", timestamp="2025-06-10")
    page = text(api, "/report?month=2025-06")
    assert "@new 0 0 1 5.00 new -gone 0 0 0 0.00 −100%" in page
    assert "=1+1<b> 1 5.00" in page
    names = [row["name"] for row in download(api, month="2025-06") if row["part"] != "total"]
    assert names == ["'@new", "'-gone", "'=1+1<b>"]


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [
        (1234.5, "JPY", "1,235 JPY"),
        (12.345, "KWD", "12.345 KWD"),
        (1.005, "EUR", "1.01 EUR"),
        (0.125, None, "0.13"),
        (3, "ZZZ", "3.00 ZZZ"),
        (1e22, "VND", f"10{7 * ',000'} VND"),
    ],
)
def test_an_amount_has_its_currencys_decimals(amount, currency, shown):
    assert money(amount, currency) == shown


def test_a_report_says_when_an_experiment_held_the_lists_back(api):
    start_experiment(api.database, 0.2, at=int(FEBRUARY.timestamp()) + 86_400)
    end_experiment(api.database, at=int(MARCH.timestamp()))
    note = "Experiment 1 hid the lists from 20% of visitors until 28 Feb 2025"
    pages = [text(api, f"/report?month=2025-0{month}") for month in (1, 2, 3, 4)]
    assert [note in page for page in pages] == [False, True, True, False]
    assert all("Experiment 1, 1 Feb 2025 to 28 Feb 2025" in page for page in pages)
