"""The shop to measure: generated, or made of a real shop's visits."""

import pandas as pd

from benchmarks.shops import browse, browsed_catalogue, revisit

PART = 5_000_000
EVENTS_PER_PRODUCT, MOST_PRODUCTS = 50, 200_000


class BrowsingLog:
    """It is made in parts, so that a hundred million events need not fit in memory."""

    def __init__(self, events, visits=None):
        self.events = events
        self.products = min(max(events // EVENTS_PER_PRODUCT, 1), MOST_PRODUCTS)
        self._real = None if visits is None else pd.read_csv(visits, dtype=str)

    def parts(self):
        for seed, start in enumerate(range(0, self.events, PART)):
            yield self._part(min(PART, self.events - start), seed)

    def catalogue(self):
        """None for real visits, which come with no products."""
        return browsed_catalogue(self.products) if self._real is None else None

    def write(self, file):
        for number, part in enumerate(self.parts()):
            part.to_csv(file, index=False, mode="a" if number else "w", header=not number)

    def coming(self, events, seed):
        """Users, products and types of events that are not in the log. Visits overlap in time."""
        part = self._part(events, self.events + seed).astype({"product_id": str})
        visit, step = pd.factorize(part.user_id)[0], part.groupby("user_id").cumcount()
        in_turns = part.iloc[(visit + 40 * step).argsort(kind="stable")]
        return list(in_turns[["user_id", "product_id", "type"]].itertuples(index=False))

    def _part(self, events, seed):
        if self._real is None:
            return browse(events, self.products, seed, of=self.events)
        return revisit(self._real, events, seed)
