"""The Explore page: the lists as the shop would get them now. Reports do not count them."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import Request, Response

from app.api.dependencies import ServiceDep, SettingsDep
from app.dashboard.cards import Card, card
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, render
from app.dashboard.rules.summary import Summary, summary
from app.dashboard.search import search
from app.domain.errors import Invalid, StoreError, Unavailable
from app.domain.events import Kind
from app.domain.keys import Scope
from app.domain.values import LONGEST_ID, parse_text
from app.model.history import KIND, NONE, PRODUCT, RATING, RATING_STEP, TIME
from app.model.taxonomy.audience import audience_label
from app.runtime.follower import Memory
from app.runtime.service import Service
from app.serving.query import ListQuery
from app.serving.recommend import recommend
from app.serving.state.catalogue import RATING_COUNT, Catalogue
from app.serving.state.shop import Shop
from app.serving.state.shoppers import ANONYMOUS, WAIT_SECONDS, Shopper
from app.serving.why import DEEPEST, Exclusion, Standing, standing, unlisted
from app.settings import Settings
from app.store.reads.histories import most_recently_active

LIST_LENGTH = 9
MOST_FOUND = 30
MOST_CHOICES = 6
LATEST_EVENTS = 8
HISTORY_SECONDS = 3


@dataclass(frozen=True)
class ShownList:
    name: str
    products: list[tuple[Card, str, Card | None]]
    """Each product, its reason, and its `because_of`."""
    standing: Standing | None
    """Where the product that the owner asked about ranks, or what keeps it out."""


@dataclass(frozen=True)
class WorkedOut:
    """What the lists take a product to be. A text is empty where it has no kind or audience."""

    kind: str
    is_guessed: bool
    is_broad: bool
    audience: str


router = page_router(Scope.ADMIN)


@router.get("/explore")
async def explore(request: Request, service: ServiceDep, settings: SettingsDep) -> Response:
    text, product_id, user_id, why = (
        _parameter(request, name) for name in ("q", "product", "customer", "why")
    )
    memory = service.follower.memory
    shop, catalogue = memory.shop, memory.shop.catalogue
    shopper = await wait_for_shopper(memory, user_id)
    if shopper is ANONYMOUS and user_id != user_id.strip():
        # An id may really start or end with a space, but more often the space was pasted with it.
        user_id = user_id.strip()
        shopper = await wait_for_shopper(memory, user_id)
    values: dict[str, Any] = {"q": text, "customer": user_id, "why": why}
    if text.strip():
        found = await search(catalogue, text.strip(), MOST_FOUND)
        cards = [card(catalogue, each) for each in found.ids]
        return await render(request, Page("found", values | {"found": cards, "count": found.total}))

    asked, choices = await _find_product(catalogue, why) if why.strip() else (None, [])
    parent_id = catalogue.parent_id(product_id)
    queries = _queries(catalogue, parent_id, bool(user_id), shopper, settings)
    lists = [
        await _shown_list(shop, name, query, shopper, asked) for name, query in queries.items()
    ]
    values |= {
        "product": card(catalogue, parent_id) if parent_id else None,
        "variant": card(catalogue, product_id) if parent_id != product_id else None,
        "worked_out": _worked_out(shop, parent_id),
        "events": len(shopper.history),
        "interests": shopper.interests,
        "latest": _latest_events(catalogue, shopper),
        "choices": [card(catalogue, each) for each in choices],
        "asked": card(catalogue, catalogue.parent_id(asked)) if asked else None,
        "rules": _rules_naming(shop, asked, settings) if asked else {},
        "lists": lists,
        "shown": LIST_LENGTH,
        "deepest": DEEPEST,
        "is_trained": shop.trained is not None,
        "customers": [] if user_id or product_id else await _recent_customers(service),
    }
    return await render(request, Page("explore", values))


def _parameter(request: Request, name: str) -> str:
    try:
        return parse_text(request.query_params.get(name, ""), LONGEST_ID)
    except Invalid as error:
        raise Invalid(error.message, name) from None


async def wait_for_shopper(memory: Memory, user_id: str) -> Shopper:
    """The API gives an anonymous list if the history is slow to load. A page waits for it."""
    if not user_id:
        return ANONYMOUS
    for _ in range(round(HISTORY_SECONDS / WAIT_SECONDS)):
        if (shopper := await memory.shoppers.get(user_id)) is not None:
            return shopper
    raise Unavailable("the database did not give this customer's history in time")


async def _find_product(catalogue: Catalogue, text: str) -> tuple[str | None, list[str]]:
    """The product that the text clearly names, if any, and all the products that it may name."""
    if text in catalogue.slots:
        return text, [text]
    text = text.strip()
    found = await search(catalogue, text, MOST_CHOICES)
    ids = found.ids or [text]
    # One partial match is clear enough for words, but 5100 does not mean product 51008.
    is_clear = not found.total or (found.total == 1 and not any(map(str.isdigit, text)))
    return ids[0] if is_clear or found.exact == 1 else None, ids


def _worked_out(shop: Shop, product_id: str) -> WorkedOut | None:
    """None for an unknown or deleted product."""
    slot, taxonomy = shop.catalogue.slots.get(product_id), shop.taxonomy
    if slot is None or unlisted(shop.catalogue, product_id) is Exclusion.DELETED:
        return None
    kind = taxonomy.kind_of(slot)
    return WorkedOut(
        kind="" if kind == NONE else taxonomy.kind_names[kind],
        is_guessed=kind != NONE and taxonomy.is_guessed.item(slot),
        is_broad=taxonomy.has_broad_kinds,
        audience=audience_label(taxonomy.audience_of(slot)),
    )


def _queries(
    catalogue: Catalogue, product_id: str, has_user: bool, shopper: Shopper, settings: Settings
) -> dict[str, ListQuery]:
    """The lists to show, by title."""
    page = (product_id,) if product_id else ()
    repeats = settings.include_purchased
    queries = {}
    if has_user:
        queries["For this customer"] = ListQuery(
            "recommendations", page, include_purchased=repeats, k=LIST_LENGTH
        )
    if page:
        queries["Bought together"] = ListQuery("bought-together", page, k=LIST_LENGTH)
        queries["Similar products"] = ListQuery("similar", page, k=LIST_LENGTH)
    elif has_user:
        queries["Buy again"] = ListQuery("buy-again", k=LIST_LENGTH)
        if (shopper.history[:, KIND] == Kind.RATING).any():
            queries["Likely to rate highly"] = ListQuery(
                "recommendations", by="rating", include_purchased=repeats, k=LIST_LENGTH
            )
    else:
        queries["Trending"] = ListQuery("popular", by="trending", k=LIST_LENGTH)
        queries["Best sellers"] = ListQuery("popular", by="sales", k=LIST_LENGTH)
        if catalogue.totals[:, RATING_COUNT].any():
            queries["Top rated"] = ListQuery("popular", by="rating", k=LIST_LENGTH)
    return queries


async def _shown_list(
    shop: Shop, name: str, query: ListQuery, shopper: Shopper, asked: str | None
) -> ShownList:
    """Yields to the event loop before each ranking, so that the shop's calls do not wait."""
    await asyncio.sleep(0)
    catalogue, listed = shop.catalogue, recommend(shop, query, shopper).products
    products = [
        (
            card(catalogue, each.product_id),
            each.reason,
            None if each.because_of is None else card(catalogue, each.because_of),
        )
        for each in listed
    ]
    await asyncio.sleep(0)
    return ShownList(name, products, standing(shop, query, shopper, asked) if asked else None)


def _rules_naming(shop: Shop, product_id: str, settings: Settings) -> dict[str, Summary]:
    """Every rule that names the product, by id, also for placements that Explore cannot show."""
    slots = shop.catalogue.resolve([product_id]).tolist()
    return {
        rule.id: summary(rule, shop.catalogue, settings.timezone, time.time())
        for slot in slots
        for rule in shop.rules.naming(slot)
    }


def _latest_events(catalogue: Catalogue, shopper: Shopper) -> list[tuple[str, Card, float, int]]:
    """The kind, product, rating and time of the last events, newest first."""
    return [
        (
            Kind(row[KIND]).label,
            card(catalogue, catalogue.ids[row[PRODUCT]]),
            row[RATING] / RATING_STEP,
            row[TIME],
        )
        for row in shopper.history[-LATEST_EVENTS:][::-1].tolist()
    ]


async def _recent_customers(service: Service) -> list[str]:
    """Empty while the database is down, so that the rest of the page still works."""
    if not service.follower.memory.shoppers.is_outage:
        with suppress(StoreError):
            rows = await service.ask(most_recently_active, MOST_CHOICES)
            return [user_id for user_id, _ in rows]
    return []
