"""Building a shop in memory from the store."""

import logging
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from app.domain.events import Event, Kind, Scale
from app.domain.products import Product
from app.domain.users import User
from app.model.file import Unreadable, from_file
from app.model.history import NONE, History, Numbers
from app.model.lists import NEW
from app.model.model import Model
from app.model.personal.ranking import explain, score
from app.model.ratings import predict_ratings
from app.model.request import Query
from app.serving.lists import LISTS
from app.serving.options import ServingOptions
from app.serving.query import ListQuery
from app.serving.recommend import context_of, recommend
from app.serving.sources.new_products import WORST_PENALTY, NewProducts
from app.serving.state.shop import ServedModel, Shop
from app.serving.state.shoppers import shopper_of
from app.serving.steering import UNSTEERED
from app.store.database import Database
from app.store.models import Published, model_file, newest_model
from app.store.reads.catalogue import read_products, read_totals
from app.store.reads.rules import read_rules

AT_ONCE = 2_000
log = logging.getLogger(__name__)


def load_shop(database: Database, options: ServingOptions, model_dir: Path | None) -> Shop:
    """The catalogue and totals and, given a folder to keep it in, the newest model."""
    shop = Shop(options)
    products, totals = read_products(database), read_totals(database)
    while some_products := list(islice(products, AT_ONCE)):
        shop.set_products(some_products)
        shop.read_words()
    while some_totals := list(islice(totals, AT_ONCE)):
        shop.catalogue.set_totals(some_totals)
    shop.rules.hold(read_rules(database))
    trained, published = None, newest_model(database) if model_dir else None
    if model_dir and published and (model := open_model(database, published, model_dir)):
        slots = list(map(shop.catalogue.slot, model.product_ids))
        trained = ServedModel(published.version, model, slots)
    shop.adopt(shop.prepare(trained))
    load_kernels()
    return shop


def open_model(
    database: Database, published: Published, folder: Path, share: float = 1
) -> Model | None:
    """Mapped, and with its kernels compiled so that no request waits for that."""
    try:
        model = from_file(model_file(database, published.checksum, folder, share), Model)
    except Unreadable as error:
        log.warning("serving without the stored model", extra={"error": str(error)})
        return None
    first = Numbers(np.zeros(1, np.int32))
    history = History(np.array([[0, Kind.RATING, 0, 0, NONE]], np.int64))
    if model.ratings is not None:
        predict_ratings(model.ratings, history, first)
    return model


@cache
def load_kernels() -> None:
    """Make each list once in a toy shop, so that no request waits for a kernel to load."""
    shop = Shop(ServingOptions(Scale(0, 5), "auto"))
    shop.set_products(Product(id, "toy", attributes={"kind": id}) for id in "abcd")
    shop.adopt(shop.prepare(None))
    shopper = shopper_of(User("u", (), [Event("u", "a", Kind.PURCHASE)]), shop.catalogue)
    for name in LISTS:
        recommend(shop, ListQuery(name, product_id=("a",)), shopper)
    context = context_of(shop, ListQuery("recommendations"), shopper)
    personal, no_slots = (
        shop.rank(NEW, Query(context.history, context.own, context.page)),
        context.page,
    )
    score(personal, no_slots)
    explain(personal, shop.true_reasons, no_slots)
    shop.filters.passing(ListQuery("popular", tag=("any",)))
    listed = shop.catalogue.listed
    UNSTEERED.take_pins(shop.catalogue.parents, listed, 1)
    scores = np.array([0, -2 * WORST_PENALTY], np.float32)
    new = NewProducts(context, scores)
    new.rescore(*new.promote(shop.catalogue.resolve(["a", "b"]), scores))
