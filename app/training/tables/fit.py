"""Fit all the `Tables` of a timeline."""

import numpy as np

from app.engine.als.fit import Factors
from app.engine.arrays import Codes, Floats
from app.engine.embeddings import UNIT
from app.engine.sparse import SparseRows
from app.model.ranker import FactorSettings
from app.model.tables import Arrays, Item, Tables
from app.training.options import Progress
from app.training.tables.content import Content
from app.training.tables.cooccurrence import graph_embeddings, links_of, viewed_links_of
from app.training.tables.factors import fit_factors, interests_of
from app.training.tables.gaps import gaps_of
from app.training.tables.items import coldness_of, item_features_of
from app.training.tables.kinds import kind_partners_of
from app.training.timeline import Timeline


def fit_tables(
    timeline: Timeline,
    content: Content,
    settings: FactorSettings,
    start: Floats | None = None,
    progress: Progress | None = None,
) -> Tables:
    """`start` has earlier factors for ALS to go on from."""
    # The steps that need the most memory come first, while few results are held.
    factors, shopper_counts = _factors_and_counts(timeline, settings, start, progress)
    items, viewed = item_features_of(timeline, shopper_counts), viewed_links_of(timeline)
    links = links_of(timeline, content.links)
    embeddings, norms = _embeddings_and_norms(factors.products, links)
    items[Item.FACTOR_NORM] = np.log(norms / norms.mean())
    columns = np.stack([items[feature] for feature in Item], axis=1, dtype=np.float32)
    arrays = Arrays(
        factors=factors.products,
        eigenvalues=factors.eigenvalues,
        regularization=float(settings.regularization),
        alpha=float(settings.alpha),
        embeddings=embeddings,
        links=links,
        items=np.vstack((columns, _unknown_product(columns))),
        coldness=coldness_of(shopper_counts),
        clock=timeline.clock,
        lowest_rating=float(timeline.scale.low),
        highest_rating=float(timeline.scale.high),
    )
    return Tables(
        arrays,
        viewed,
        gaps_of(timeline),
        np.pad(shopper_counts, (0, 1)),
        *kind_partners_of(timeline, content.catalogue.taxonomy),
        content.has_themes,
    )


def _factors_and_counts(
    timeline: Timeline, settings: FactorSettings, start: Floats | None, progress: Progress | None
) -> tuple[Factors, Floats]:
    interests = interests_of(timeline)
    counts = np.bincount(interests.indices[interests.data > 0], minlength=timeline.product_count)
    return fit_factors(interests, settings, start, progress), counts.astype(np.float32)


def _embeddings_and_norms(factors: Floats, links: SparseRows) -> tuple[Codes, Floats]:
    """The embeddings end with a row of zeros, for an unknown product."""
    directions, norms = _directions(factors)
    in_graph, _ = _directions(graph_embeddings(links, directions))
    parts = [np.rint(UNIT * each).astype(np.int8) for each in (directions, in_graph)]
    return np.pad(np.hstack(parts), ((0, 1), (0, 0))), norms


def _unknown_product(items: Floats) -> Floats:
    """It sells as little as any product, and is average in all else."""
    row = np.zeros(len(Item), np.float32)
    sales = [Item.SURGE, Item.TREND, Item.SEASON, Item.SHOPPER_COUNT]
    row[sales] = items[:, sales].min(axis=0)
    return row


def _directions(vectors: Floats) -> tuple[Floats, Floats]:
    """Vectors at nearly length 1, and their norms. One that is close to 0 stays short."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    norms += 0.05 * norms.mean() + 1e-6
    return vectors / norms[:, None], norms
