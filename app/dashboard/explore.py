"""The Explore page: the lists as the shop would get them now. Reports do not count them."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from fastapi import Request, Response

from app.api.dependencies import ServiceDep, SettingsDep
from app.dashboard.access import NotAllowed, may
from app.dashboard.cards import Card, card
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, render
from app.dashboard.rules.summary import Summary, summary
from app.dashboard.search import search, suggest
from app.domain.errors import Invalid, StoreError, Unavailable
from app.domain.events import Kind
from app.domain.keys import Scope
from app.domain.rules import Action, Rule
from app.domain.users import is_email_hash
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
from app.store.reads.addresses import find_by_address
from app.store.reads.histories import most_recently_active

LIST_LENGTH = 9
MOST_FOUND = 30
MOST_CHOICES = 6
LATEST_EVENTS = 8
HISTORY_SECONDS = 3


@dataclass(frozen=True)
class ShownList:
    name: str
    is_buy_again: bool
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


class Customer(NamedTuple):
    name: str
    """The id or the address that was asked for."""
    shopper: Shopper
    account: str | None = None
    """The id of the registered customer who has the address."""
    is_shared: bool = False


class Asked(NamedTuple):
    """What a text names."""

    product_id: str | None = None
    """The one product or variant that it clearly names."""
    choices: tuple[str, ...] = ()
    is_guess: bool = False
    """Nothing matches, and the choices only resemble the text."""


@dataclass(frozen=True)
class Subject:
    """A product that the page is about, with what its rank in a list would not tell."""

    card: Card
    variant: Card | None
    """The variant by which it was named."""
    variants: int
    sold_out: list[Card]
    """Its unavailable variants."""
    blocks: list[Summary]
    """The running rules that hide it, anywhere."""
    is_blocked_everywhere: bool


router = page_router(Scope.MERCHANDISER)


@router.get("/explore")
async def explore(request: Request, service: ServiceDep, settings: SettingsDep) -> Response:
    text, product_id, user_id, why = (
        _parameter(request, name) for name in ("q", "product", "customer", "why")
    )
    sees_customers = await may(request, Scope.ADMIN)
    if user_id and not sees_customers:
        raise NotAllowed(Scope.ADMIN.value)
    memory = service.follower.memory
    shop, catalogue = memory.shop, memory.shop.catalogue
    customer = await _find_customer(service, memory, user_id)
    user_id, shopper = customer.name, customer.shopper
    values: dict[str, Any] = {"q": text, "customer": user_id, "why": why}
    if text.strip():
        return await render(request, Page("found", values | await _found(shop, text.strip())))

    asked, choices, is_guess = await _find_product(catalogue, why) if why.strip() else Asked()
    parent_id = catalogue.parent_id(product_id)
    queries = _queries(catalogue, parent_id, bool(user_id), shopper, settings)
    lists = [
        await _shown_list(shop, name, query, shopper, asked) for name, query in queries.items()
    ]
    offers_customers = sees_customers and not user_id and not product_id
    values |= {
        "opened": _subject(shop, product_id, settings) if product_id else None,
        "worked_out": _worked_out(shop, parent_id),
        "account": customer.account,
        "is_shared": customer.is_shared,
        "events": len(shopper.history),
        "interests": shopper.interests,
        "latest": _latest_events(catalogue, shopper),
        "choices": [card(catalogue, each) for each in choices],
        "is_guess": is_guess,
        "asked": _subject(shop, asked, settings) if asked else None,
        "rules": {
            rule.id: summary(rule, catalogue, settings.timezone, time.time())
            for rule in (_rules_naming(shop, asked) if asked else ())
        },
        "lists": lists,
        "shown": LIST_LENGTH,
        "deepest": DEEPEST,
        "is_trained": shop.trained is not None,
        "customers": await _recent_customers(service) if offers_customers else [],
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


async def _find_customer(service: Service, memory: Memory, text: str) -> Customer:
    """An address means whom it means in a mailing."""
    if "@" in text:
        user, is_shared = await service.ask(find_by_address, text)
        is_account = user.user_id != text and not is_email_hash(user.user_id)
        shopper = await wait_for_shopper(memory, user.user_id)
        customer = Customer(text, shopper, user.user_id if is_account else None, is_shared)
    else:
        customer = Customer(text, await wait_for_shopper(memory, text))
    if customer.shopper is ANONYMOUS and text != text.strip():
        # An id may really start or end with a space, but more often the space was pasted with it.
        return await _find_customer(service, memory, text.strip())
    return customer


async def _found(shop: Shop, text: str) -> dict[str, Any]:
    found = await search(shop.catalogue, text, MOST_FOUND)
    ids = found.ids or await suggest(shop.catalogue, text, MOST_CHOICES)
    return {
        "found": [card(shop.catalogue, each) for each in ids],
        "count": found.total,
        "blocked": {each for each in ids if any(map(_holds_everywhere, _blocks(shop, each)))},
    }


async def _find_product(catalogue: Catalogue, text: str) -> Asked:
    if text in catalogue.slots:
        return Asked(text)
    text = text.strip()
    found = await search(catalogue, text, MOST_CHOICES)
    if not found.total:
        return Asked(None, tuple(await suggest(catalogue, text, MOST_CHOICES)), is_guess=True)
    # One partial match is clear enough for words, but 5100 does not mean product 51008.
    if found.exact == 1 or (found.total == 1 and not any(map(str.isdigit, text))):
        return Asked(found.variant or found.ids[0])
    return Asked(None, tuple(found.ids))


def _subject(shop: Shop, product_id: str, settings: Settings) -> Subject:
    catalogue, parent_id = shop.catalogue, shop.catalogue.parent_id(product_id)
    slot = catalogue.slots.get(parent_id)
    family = [] if slot is None else catalogue.families.variants(slot)
    variants = [each for each in family if not catalogue.deleted[each]]
    blocks = _blocks(shop, parent_id)
    everywhere = list(filter(_holds_everywhere, blocks))
    return Subject(
        card(catalogue, parent_id),
        card(catalogue, product_id) if product_id != parent_id else None,
        len(variants),
        [
            card(catalogue, catalogue.ids[each])
            for each in variants
            if not catalogue.available[each]
        ],
        [summary(rule, catalogue, settings.timezone, time.time()) for rule in everywhere or blocks],
        bool(everywhere),
    )


def _rules_naming(shop: Shop, product_id: str) -> list[Rule]:
    """Also those for placements, which Explore's lists cannot show."""
    slots = shop.catalogue.resolve([product_id]).tolist()
    return [rule for slot in slots for rule in shop.rules.naming(slot)]


def _blocks(shop: Shop, product_id: str) -> list[Rule]:
    rules, now = _rules_naming(shop, product_id), time.time()
    return [rule for rule in rules if rule.action is Action.BLOCK and rule.runs_at(now)]


def _holds_everywhere(rule: Rule) -> bool:
    return not (rule.lists or rule.placements or rule.has_page)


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
    place = standing(shop, query, shopper, asked) if asked else None
    return ShownList(name, query.list == "buy-again", products, place)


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
