"""Side features of users and products, from who rated what and regardless of the stars.

People choose what they rate, so the choice alone tells much about the stars.
"""

from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Floats, Ints
from app.engine.sparse import SparseRows

_MOST_COMPONENTS = 64
_POWER_ROUNDS = 3


@dataclass(frozen=True)
class SideFeatures:
    users: Floats
    """For n ratings: log n and Σ embeddings / √n, less `user_centre`."""
    products: Floats
    embeddings: Floats
    """A row for each product, from the leading singular vectors of who rated what."""
    user_centre: Floats


def side_features_of(
    by_user: SparseRows, product_counts: Ints, everyone: int, rng: np.random.Generator
) -> SideFeatures:
    """`by_user` holds the users with several ratings, out of `everyone` who has any."""
    user_counts = by_user.lengths.astype(np.float32)
    counts = product_counts.astype(np.float32)[:, None] + 1
    shares = np.repeat(user_counts**-0.5, by_user.lengths)
    rated = by_user._replace(values=shares).to_csr(len(counts))
    # Each component costs a row as much memory as a rating, so sparse data gets few.
    size = min(2 * rated.nnz // sum(rated.shape), _MOST_COMPONENTS)
    embeddings = rng.standard_normal((len(counts), size), np.float32)
    for _ in range(_POWER_ROUNDS):
        embeddings = rated.T @ (rated @ embeddings) / counts**0.5
        embeddings = embeddings @ _whitening(embeddings)
    users = rated @ embeddings
    whitening = _whitening(users)
    users = np.column_stack([np.log(user_counts), users @ whitening])
    centre = users.sum(axis=0, dtype=np.float32) / np.float32(everyone)

    products = rated.T @ users[:, 1:] / counts**0.5
    products = np.column_stack([np.log(counts), products @ _whitening(products)])
    products = np.column_stack([np.ones_like(counts), products - products.mean(axis=0)])
    return SideFeatures(users - centre, products, embeddings @ whitening, centre)


def _whitening(rows: Floats) -> Floats:
    """The map to uncorrelated columns with a mean square of 1, which leaves empty ones empty."""
    values, basis = np.linalg.eigh((rows.T @ rows).astype(np.float64) / max(len(rows), 1))
    floor = 1e-5 * values.max(initial=0) + 1e-12
    return np.asarray(basis / np.sqrt(values.clip(floor)), np.float32)
