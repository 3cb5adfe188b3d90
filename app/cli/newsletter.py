"""`alsobought export recommendations` and `alsobought export audience`, for a mailing tool."""

import heapq
import time
from collections.abc import Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from app.cli.exporting import write_csv
from app.cli.stores import open_store
from app.domain.errors import NotFound
from app.domain.filters import parse_attribute_condition
from app.domain.values import shown
from app.files.recipients import read_recipients
from app.serving.purchase_rate import purchase_rate
from app.serving.query import Detailed, ListQuery
from app.serving.recommend import recommend
from app.serving.state.loading import load_shop
from app.serving.state.shop import Shop
from app.serving.state.shoppers import Shopper, shopper_of
from app.settings import Settings
from app.store.database import Database
from app.store.reads.histories import read_history
from app.store.reads.scans import all_user_ids

RECOMMENDATIONS_HEADER = ("user_id", "rank", *Detailed.__struct_fields__)
AUDIENCE_HEADER = ("user_id", "rank", "score")


def recommendations(
    settings: Settings, users: Path | None, options: Mapping[str, Any], output: Path | None
) -> None:
    """Each of the command's `options` that has the name of a list's parameter is applied."""
    asked: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in options.items()
        if name in ListQuery.__struct_fields__ and value not in (None, (), [])
    }
    query = ListQuery(
        "recommendations", include_purchased=settings.include_purchased, details=True, **asked
    )
    # A mistyped filter is refused before the output file is replaced.
    for condition in query.attribute + query.exclude_attribute:
        parse_attribute_condition(condition)
    recipients = None if users is None else read_recipients(str(users))
    with open_store(settings) as database:
        shop = load_shop(database, settings.serving, settings.model_dir)
        rows = (
            (name, rank, *astuple(each))
            for name, shopper in _shoppers(database, shop, recipients)
            for rank, each in enumerate(recommend(shop, query, shopper).products, 1)
        )
        write_csv(RECOMMENDATIONS_HEADER, rows, output)


def audience(
    settings: Settings, product_id: str, users: Path | None, k: int, output: Path | None
) -> None:
    recipients = None if users is None else read_recipients(str(users))
    with open_store(settings) as database:
        shop, now = load_shop(database, settings.serving, settings.model_dir), time.time()
        product = shop.catalogue.resolve([product_id])
        if not len(product):
            raise NotFound(f"no product has the id {shown(product_id)}; ids are compared exactly")
        rates = (
            (name, purchase_rate(shop, shopper, product, settings.include_purchased, now))
            for name, shopper in _shoppers(database, shop, recipients)
        )
        best = heapq.nlargest(k, filter(itemgetter(1), rates), key=itemgetter(1))
    rows = [(name, rank, round(rate / best[0][1], 5)) for rank, (name, rate) in enumerate(best, 1)]
    write_csv(AUDIENCE_HEADER, rows, output)


def _shoppers(
    database: Database, shop: Shop, recipients: Mapping[str, str] | None
) -> Iterator[tuple[str, Shopper]]:
    """Each recipient's name in the file, and their history. With no file, every user by id."""
    everyone = ((each, each) for each in all_user_ids(database))
    with database.session() as session:
        for name, user_id in everyone if recipients is None else recipients.items():
            # A user who was merged into another has that user's history.
            while (user := read_history(session, user_id)).user_id != user_id:
                user_id = user.user_id
            yield name, shopper_of(user, shop.catalogue)
