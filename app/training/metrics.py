"""How good one list is, and the gate that every learned list must pass."""

import numpy as np

from app.engine.arrays import Floats, Ints
from app.model.report import Check
from app.training.answers import Example

TOP = 10
DISCOUNTS = 1 / np.log2(np.arange(2, TOP + 2))
_FEWEST_QUERIES, _ERRORS = 30, 2.5
"""A model is clearly worse if it is behind by so many standard errors, on at least so many."""


def _gains(listed: Ints, example: Example) -> Floats:
    found: Floats = (listed[:TOP, None] == example.targets) @ example.gains
    return found


def ndcg(listed: Ints, example: Example) -> float:
    found = _gains(listed, example)
    ideal = np.sort(example.gains)[::-1][:TOP]
    return float(found @ DISCOUNTS[: len(found)] / (ideal @ DISCOUNTS[: len(ideal)]))


def recall(listed: Ints, example: Example) -> float:
    return float(_gains(listed, example).sum() / example.gains.sum())


def hit(listed: Ints, example: Example) -> float:
    return float(recall(listed, example) > 0)


def check_of(ndcgs: dict[str, list[float]]) -> Check:
    """The gate. It takes each query's NDCG by method: the model, and then its baselines."""
    model, *baselines = ndcgs
    count = len(ndcgs[model])
    means = {method: sum(each) / max(count, 1) for method, each in ndcgs.items()}
    best = max(baselines, key=means.__getitem__)
    leads = np.subtract(ndcgs[model], ndcgs[best])
    is_worse = count >= _FEWEST_QUERIES and leads.mean() < -_ERRORS * leads.std() / count**0.5
    return Check(count, means, best if is_worse else None)
