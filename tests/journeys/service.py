"""The journeys' own service, and what it makes of them."""

import signal
from contextlib import contextmanager
from typing import NamedTuple


class Figures(NamedTuple):
    clicks: int
    orders: int
    revenue: float


class Ledger:
    """What the lists have earned since a journey began. The shop's earlier orders earn too."""

    def __init__(self, service):
        self._service = service
        self._before = self._totals()

    def figures(self):
        return Figures(
            *(round(now - then, 2) for now, then in zip(self._totals(), self._before, strict=True))
        )

    def bought(self, user_id):
        """Quantity and unit price by product id."""
        return {
            event["product_id"]: (event.get("quantity", 1), round(event["price"], 2))
            for event in self._events(user_id, "purchase")
        }

    def viewed(self, user_id):
        return {event["product_id"] for event in self._events(user_id, "view")}

    def _events(self, user_id, kind):
        events = self._service.client.get(f"/v1/users/{user_id}").json().get("events", [])
        return [event for event in events if event["type"] == kind]

    def _totals(self):
        rows = self._service.client.get("/v1/earnings").json()["placements"]
        return Figures(
            sum(row["clicks"] for row in rows),
            sum(row["orders"] for row in rows),
            sum(money["amount"] for row in rows for money in row["revenue"]),
        )


@contextmanager
def hanging(service):
    """The service accepts connections and answers none."""
    service.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        service.process.send_signal(signal.SIGCONT)
