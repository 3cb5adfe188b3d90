"""`alsobought export recommendations` and `alsobought export audience`, for a mailing tool."""

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

from msgspec.structs import astuple
from typer import echo

from app.cli.exporting import write_csv
from app.cli.stores import open_store
from app.dashboard.wording import counted
from app.domain.attribution import parse_placement
from app.domain.errors import Invalid, NotFound
from app.domain.filters import parse_attribute_condition
from app.domain.values import shown
from app.files.mailing import PRODUCT_COLUMNS, decimals_of, link, product_header
from app.files.recipients import Recipient, read_recipients
from app.model.reasons import Reason
from app.runtime.impressions import Impressions
from app.serving.purchase_rate import purchase_rate
from app.serving.query import Detailed, ListQuery
from app.serving.recommend import recommend
from app.serving.state.loading import load_shop
from app.serving.state.shop import Shop
from app.serving.state.shoppers import ANONYMOUS, Shopper, shopper_of
from app.settings import Settings
from app.store.database import Database
from app.store.reads.addresses import read_by_address, read_merged_history
from app.store.reads.scans import all_user_ids
from app.store.writes.attribution import count_served

RECOMMENDATIONS_HEADER = ("user_id", "rank", *Detailed.__struct_fields__)
AUDIENCE_HEADER = ("user_id", "rank", "score")
WIDE_PLACEMENT = "mailing"

_IMPERSONAL = {
    reason.label for reason in (Reason.TRENDING, Reason.BEST_SELLER, Reason.POPULAR, Reason.PINNED)
}
_REMARKS = {
    "unknown": "Nothing is known of {}. If they have accounts, import their user_id and email.",
    "shared": "For {}, several customers have the address. Give the file a user_id column.",
    "short": "{} got a short list, as too few products may be shown.",
    "unlinked": "{} got a product with no url, which cannot earn.",
}
"""What the summary says of the subscribers who were counted under each name."""

Lists = Iterable[tuple[Recipient, Sequence[Detailed]]]


def recommendations(
    settings: Settings,
    users: Path | None,
    options: Mapping[str, Any],
    output: Path | None,
    *,
    is_wide: bool = False,
) -> None:
    """Each of the command's `options` that has the name of a list's parameter is applied."""
    # A mistyped option or file is refused before the output file is replaced.
    query = _query(settings, options, WIDE_PLACEMENT if is_wide else None)
    recipients = None if users is None else read_recipients(str(users))
    counts: Counter[str] = Counter()
    with open_store(settings) as database:
        shop = load_shop(database, settings.serving, settings.model_dir)
        lists = _lists(shop, query, _shoppers(database, shop, recipients, counts), counts)
        if is_wide:
            impressions, columns = Impressions(), _naming_columns(recipients)
            header = [*columns, "recommendation_id", *product_header(query.k)]
            write_csv(header, _wide_rows(shop, query, lists, columns, impressions, counts), output)
            count_served(database, impressions.served)
        else:
            write_csv(RECOMMENDATIONS_HEADER, _long_rows(lists), output)
    echo(
        f"Wrote the lists of {counted(counts['all'], 'subscriber')}, "
        f"of whom {counts['popular']:,} got only popular products.",
        err=True,
    )
    _show_remarks(counts)
    if shop.trained is None:
        echo("  There is no model yet. For personal lists, run the command train first.", err=True)


def audience(
    settings: Settings, product_id: str, users: Path | None, k: int, output: Path | None
) -> None:
    recipients = None if users is None else read_recipients(str(users))
    counts: Counter[str] = Counter()
    with open_store(settings) as database:
        shop, now = load_shop(database, settings.serving, settings.model_dir), time.time()
        product = shop.catalogue.resolve([product_id])
        if not len(product):
            raise NotFound(f"no product has the id {shown(product_id)}; ids are compared exactly")
        rates = (
            (each.name, purchase_rate(shop, shopper, product, settings.include_purchased, now))
            for each, shopper in _shoppers(database, shop, recipients, counts)
        )
        best = heapq.nlargest(k, filter(itemgetter(1), rates), key=itemgetter(1))
    rows = [(name, rank, round(rate / best[0][1], 5)) for rank, (name, rate) in enumerate(best, 1)]
    write_csv(AUDIENCE_HEADER, rows, output)
    _show_remarks(counts)


def _query(settings: Settings, options: Mapping[str, Any], placement: str | None) -> ListQuery:
    asked: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in options.items()
        if name in ListQuery.__struct_fields__ and value not in (None, (), [])
    }
    try:
        asked["placement"] = parse_placement(asked.get("placement", "")) or placement
    except Invalid as error:
        raise Invalid(error.message, "--placement") from None
    query = ListQuery(
        "recommendations", include_purchased=settings.include_purchased, details=True, **asked
    )
    for condition in query.attribute + query.exclude_attribute:
        parse_attribute_condition(condition)
    return query


def _shoppers(
    database: Database, shop: Shop, recipients: Sequence[Recipient] | None, counts: Counter[str]
) -> Iterator[tuple[Recipient, Shopper]]:
    """Each recipient's history: their id's, or else their address's. With no file, every user's."""
    everyone = map(Recipient, all_user_ids(database))
    with database.session() as session:
        for each in everyone if recipients is None else recipients:
            shopper, is_shared = ANONYMOUS, False
            if each.user_id:
                shopper = shopper_of(read_merged_history(session, each.user_id), shop.catalogue)
            if each.email and shopper is ANONYMOUS:
                user, is_shared = read_by_address(session, each.email)
                shopper = shopper_of(user, shop.catalogue)
            counts["shared"] += is_shared
            counts["unknown"] += shopper is ANONYMOUS and not is_shared
            yield each, shopper


def _lists(
    shop: Shop,
    query: ListQuery,
    shoppers: Iterable[tuple[Recipient, Shopper]],
    counts: Counter[str],
) -> Lists:
    for recipient, shopper in shoppers:
        products = cast(list[Detailed], recommend(shop, query, shopper).products)
        is_impersonal = shopper is ANONYMOUS or all(p.reason in _IMPERSONAL for p in products)
        counts["all"] += 1
        counts["popular"] += is_impersonal and bool(products)
        counts["short"] += len(products) < query.k
        yield recipient, products


def _long_rows(lists: Lists) -> Iterator[Sequence[object]]:
    for recipient, products in lists:
        yield from ((recipient.name, rank, *astuple(p)) for rank, p in enumerate(products, 1))


def _naming_columns(recipients: Sequence[Recipient] | None) -> list[str]:
    """Only those that the file fills, since an empty one would blank the mailing tool's field."""
    filled = (n for n in Recipient._fields if any(getattr(each, n) for each in recipients or ()))
    return list(filled) or ["user_id"]


def _wide_rows(
    shop: Shop,
    query: ListQuery,
    lists: Lists,
    columns: Sequence[str],
    impressions: Impressions,
    counts: Counter[str],
) -> Iterator[Sequence[object]]:
    catalogue = shop.catalogue
    decimals = decimals_of(filter(None, map(catalogue.price, range(len(catalogue.ids)))))
    for recipient, products in lists:
        list_id = impressions.issue(query.placement or WIDE_PLACEMENT, is_withheld=not products)
        row = [*(getattr(recipient, name) for name in columns), list_id]
        for each in products:
            price = None if each.price is None else Decimal(f"{each.price:.{decimals}f}")
            url = each.url and link(each.url, list_id)
            row += each.product_id, each.title, price, url, each.image_url
        counts["unlinked"] += not all(each.url for each in products)
        yield row + [None] * len(PRODUCT_COLUMNS) * (query.k - len(products))


def _show_remarks(counts: Counter[str]) -> None:
    for name, remark in _REMARKS.items():
        if counts[name]:
            echo(f"  {remark.format(counted(counts[name], 'subscriber'))}", err=True)
