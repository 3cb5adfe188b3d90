"""Learn how to weigh the signals from questions whose answers they have not seen."""

from collections.abc import Sequence

import numpy as np

from app.engine.arrays import Floats
from app.engine.network import LEFT_OUT, Choices, Network, learn, linear_network
from app.model import signals as s
from app.model.scoring import shortlist, signals_of
from app.model.shopper import read
from app.model.signals import Purpose, Scorer, Signals
from app.training.metrics import descending
from app.training.questions import Question

Lesson = tuple[Signals, list[Question]]
Weights = tuple[Floats, Network]
"""The cheap weights and the fine network."""

_POPULAR = 1_024
_USUAL = {
    s.NEXT: 0.2,
    s.NEXT + 1: 0.15,
    s.TOGETHER: 0.1,
    s.TOGETHER + 1: 0.1,
    s.ALIKE: 0.1,
    s.ALIKE + 1: 0.1,
    s.PEERS: 0.05,
    s.PEERS + 1: 0.05,
    s.NEAR_DISLIKED: -0.1,
    s.BOUGHT: 0.4,
    s.BOUGHT_STEPS_AGO: 0.3,
    s.BOUGHT_DAYS_AGO: 0.3,
    s.SEEN: 1.0,
    s.TASTE: 0.1,
    s.CLOSE: 0.5,
    s.CLOSE + 1: 0.5,
    s.CLOSE_TO_DISLIKED: -0.5,
    s.WORDS: 0.5,
    s.WORDS + 1: 0.5,
    s.SALES: 0.2,
    s.SALES + 1: 0.5,
    s.SALES + 2: 0.1,
    s.APPROVAL: 0.5,
}


def usual_weights(purpose: Purpose) -> Weights:
    """What a shop starts from, and what one with few orders stays near."""
    weights = np.zeros(s.WIDTH, np.float32)
    weights[list(_USUAL)] = list(_USUAL.values())
    if purpose is Purpose.BASKET:
        weights[[s.TOGETHER, s.TOGETHER + 1]] = 0.3
        weights[[s.NEXT, s.NEXT + 1]] = 0.05
    return weights, linear_network(weights)


def trending_weights() -> Weights:
    weights = np.zeros(s.WIDTH, np.float32)
    weights[s.SALES + 1] = 1
    return weights, linear_network(weights)


def scorer_of(signals: Signals, weights: Weights) -> Scorer:
    cheap, fine = weights
    prior = signals.facts @ cheap[s.FACTS : s.TRAITS]
    return Scorer(cheap, fine, prior, np.sort(descending(prior)[:_POPULAR]))


def learn_weights(lessons: Sequence[Lesson], purpose: Purpose, seed: int) -> Weights:
    weights = usual_weights(purpose)
    count = sum(len(questions) for _, questions in lessons)
    if count < 20:
        return weights
    every = count // 2000 + 1
    some = [(signals, questions[::every]) for signals, questions in lessons]
    choices = _choices(some, weights, purpose, 32, seed)
    cheap = learn(choices, weights[0], 0, 250, seed).linear
    weights = cheap, linear_network(cheap)
    choices = _choices(lessons, weights, purpose, 0, seed)
    if len(choices.chosen) < 100:
        return weights
    steps = min(1200, len(choices.chosen) * 15 // 32)
    return cheap, learn(choices, cheap, 24, steps, seed)


def _choices(
    lessons: Sequence[Lesson], weights: Weights, purpose: Purpose, strays: int, seed: int
) -> Choices:
    """Each question's head, thinned out, and with `strays` a sample of all other products."""
    rng = np.random.default_rng(seed)
    count = sum(len(questions) for _, questions in lessons)
    W = 96
    inputs = np.zeros((count, W, s.WIDTH), np.float32)
    chosen = np.zeros((count, W), np.float32)
    offsets = np.full((count, W), LEFT_OUT, np.float32)
    filled = 0
    for signals, questions in lessons:
        scorer = scorer_of(signals, weights)
        gains = np.zeros(len(scorer.prior), np.float32)
        for question in questions:
            shopper = read(signals, question.history, question.context, purpose is Purpose.ANY)
            head = shortlist(signals, scorer, shopper)
            gains[question.answers] = question.gains
            hit = gains[head] > 0
            answers = rng.permutation(question.answers if strays else head[hit])
            share = len(answers) / max(len(answers[: W // 3]), 1)
            answers, others = answers[: W // 3], head[~hit]
            if len(answers):
                room = W - len(answers) - strays
                top, rest = others[: room // 3], others[room // 3 :]
                thinned = rest[
                    np.linspace(0, len(rest) - 1, min(len(rest), room - len(top))).astype(int)
                ]
                parts = [(answers, share), (top, 1), (thinned, len(rest) / max(len(thinned), 1))]
                if strays:
                    drawn = rng.integers(len(gains), size=strays, dtype=np.int32)
                    out = (
                        (gains[drawn] == 0)
                        & ~shopper.barred[shopper.slots[drawn]]
                        & (drawn[:, None] != head).all(axis=1)
                    )
                    parts.append((drawn[out], len(gains) / strays))
                products = np.concatenate([part for part, _ in parts])
                inputs[filled, : len(products)] = signals_of(signals, shopper, products).T
                place = 0
                for part, stands_for in parts:
                    if len(part):
                        offsets[filled, place : place + len(part)] = np.log(stands_for)
                    place += len(part)
                total = question.gains.sum()
                chosen[filled, : len(answers)] = gains[answers] * share / max(total, 1) ** 0.7
                filled += 1
            gains[question.answers] = 0
    return Choices(inputs[:filled], chosen[:filled], offsets[:filled])
