"""Questions that a product's page asks, with answers that the service is not shown."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

MOST_PAGES = 2_000
LEAST_CUSTOMERS, LEAST_LIFT = 3, 3


@dataclass
class PageTask:
    name: str
    call: str
    events: pd.DataFrame
    answers: dict[str, set[str]]
    """By the page's product."""

    def __post_init__(self):
        known = set(self.events.product_id)
        pages = sorted(
            page for page in self.answers if page in known and self.answers[page] & known
        )
        chosen = np.random.default_rng(1).permutation(pages)[:MOST_PAGES].tolist()
        self.answers = {page: self.answers[page] & known for page in chosen}


def page_tasks(events, catalogue, labels: Path):
    """What suits the data. `labels` may name a file of the shop's own related products."""
    users = events.user_id.unique()
    held_out = events.user_id.isin(np.random.default_rng(1).choice(users, len(users) // 2, False))
    known, hidden = events[~held_out], events[held_out]
    if "order_id" in events and events.order_id.duplicated().any():
        partners = _partners(hidden, hidden.product_id, most=10)
        yield PageTask("partners in other customers' orders", "bought-together", known, partners)
        if catalogue is not None and "categories" in catalogue:
            kinds = _of_matching_kinds(hidden, catalogue)
            yield PageTask("products of a matching kind", "bought-together", known, kinds)
    if (events.type == "view").any():
        yield PageTask("the page opened next", "similar", known, _opened_next(hidden))
    if labels.exists():
        related = pd.read_csv(labels, dtype=str)
        is_viewed = related.relation == "also_viewed"
        viewed, bought = (_sets(part) for part in (related[is_viewed], related[~is_viewed]))
        yield PageTask("the shop's own “also viewed”", "similar", events, viewed)
        only_bought = {page: ids - viewed.get(page, set()) for page, ids in bought.items()}
        yield PageTask("its “also bought”, less those", "bought-together", events, only_bought)


def incidence(groups, items):
    """A matrix of ones with a row for each group and a column for each item, and the items."""
    columns, names = pd.factorize(items)
    rows = pd.factorize(groups)[0]
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns))).sign(), names


def _partners(lines, items, most, may_pair=lambda a, b: True):
    """Each item's closest partners among those that several customers put in one order with it."""
    lines = lines.assign(item=items).dropna(subset="item")
    orders, names = incidence(lines.order_id, lines.item)
    # An item of one customer is an item of its own here, so that each customer counts once.
    own, pairs = incidence(lines.order_id, pd.MultiIndex.from_frame(lines[["user_id", "item"]]))
    met, item = (own.T @ own).tocoo(), names.get_indexer(pairs.get_level_values(1))
    shape = len(names), len(names)
    customers = sparse.csr_array((np.ones(met.nnz), (item[met.row], item[met.col])), shape).tocoo()
    a, b, count = customers.row, customers.col, customers.data
    company = orders.T @ (orders.sum(axis=1) - 1)
    times = (orders.T @ orders).tocsr()[a, b]
    is_clear = times * company.sum() >= LEAST_LIFT * company[a] * company[b]
    buyers = customers.diagonal()
    found = pd.DataFrame({"a": names[a], "b": names[b], "cosine": count / np.sqrt(buyers[b])})
    found = found[(a != b) & (count >= LEAST_CUSTOMERS) & is_clear]
    found = found[list(map(may_pair, found.a, found.b, strict=True))]
    best = found.sort_values("cosine", ascending=False).groupby("a").head(most)
    return best.groupby("a").b.agg(set).to_dict()


def _of_matching_kinds(lines, catalogue):
    """All products of the five categories, under other parents, that go best with a product's."""

    def differ(a, b):
        return a.rpartition(" > ")[0] != b.rpartition(" > ")[0]

    kinds = catalogue.set_index("product_id").categories.dropna()
    partners = _partners(lines, lines.product_id.map(kinds), 5, differ)
    members = kinds.index.to_series().groupby(kinds).agg(set)
    products = {kind: set().union(*members[list(others)]) for kind, others in partners.items()}
    return {product: products[kind] for product, kind in kinds.items() if kind in products}


def _opened_next(events):
    views = events[events.type == "view"]
    views = views.sort_values("timestamp", kind="stable") if "timestamp" in views else views
    steps = views.assign(related_id=views.groupby("user_id").product_id.shift(-1))
    return _sets(steps[steps.related_id.notna() & (steps.related_id != steps.product_id)])


def _sets(pairs):
    return pairs.groupby("product_id").related_id.agg(set).to_dict()
