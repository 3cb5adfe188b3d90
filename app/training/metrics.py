"""How good one list is."""

import numpy as np

from app.engine.arrays import Floats, Ints
from app.model.history import KIND, PRODUCT
from app.model.worth import CART, PURCHASE, RATED, VIEW
from app.training.questions import Question

TOP = 10
_DISCOUNTS = 1 / np.log2(np.arange(2, TOP + 2))


def ndcg(listed: Ints, question: Question) -> float:
    found = (listed[:TOP, None] == question.answers) @ question.gains
    ideal = np.sort(question.gains)[::-1][:TOP]
    return float(found @ _DISCOUNTS[: len(found)] / (ideal @ _DISCOUNTS[: len(ideal)]))


def plain_list(order: Ints, question: Question, repeats: bool) -> Ints:
    """The top of a list that is the same for all, less what the blend would not list either."""
    allowed = (VIEW, CART, PURCHASE, RATED) if repeats else (VIEW, CART)
    barred = {row[PRODUCT] for row in question.history.tolist() if row[KIND] not in allowed}
    barred.update(question.context.tolist())
    top = [product for product in order[: TOP + len(barred)].tolist() if product not in barred]
    return np.array(top[:TOP], np.int32)


def descending(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable").astype(np.int32)
