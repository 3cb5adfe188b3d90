"""Cut a timeline into a past to fit on, and questions whose answers lie after it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Floats, Ints, Mask
from app.model.history import KIND, PRODUCT, UNDATED, History
from app.model.signals import Purpose
from app.model.worth import CART, VIEW
from app.training.timeline import Timeline, runs

_NOTHING = np.zeros(0, np.int32)


@dataclass(frozen=True, slots=True)
class Question:
    shopper: int
    history: History
    context: Ints
    answers: Ints
    gains: Floats


def latest(timeline: Timeline, seed: int) -> Mask:
    """The events of the latest fortnight, as far as that is 3% to 10% of all steps.

    Where dates cannot tell, as in an undated export, it is some shoppers' last steps.
    """
    step = timeline.by_step
    firsts = step.starts[:-1]
    days = timeline.days[firsts]
    ordered = np.sort(days)
    count = np.clip(np.searchsorted(ordered, 14), 0.03 * len(days), 0.1 * len(days))
    later = (days <= ordered[max(int(count) - 1, 0)]) & (timeline.times[firsts] != UNDATED)
    if not int(count) <= later.sum() <= len(days) / 2:
        ends = step.numbers[timeline.by_shopper.starts[1:] - 1]
        later = np.zeros(len(days), bool)
        later[np.random.default_rng(seed).permutation(ends)[: len(days) // 8]] = True
    return later[step.numbers]


def questions_of(
    timeline: Timeline, later: Mask, purpose: Purpose, most: int, seed: int
) -> Iterator[Question]:
    """Ask at the start of steps in `later` what comes next. Each shopper's first ones go first."""
    rng = np.random.default_rng(seed)
    step, shopper = timeline.by_step, timeline.by_shopper
    begins = step.starts[:-1]
    begins = begins[later[begins] & (timeline.say[begins] > 0.01)]
    sizes = step.starts[step.numbers[begins] + 1] - begins
    if purpose is Purpose.BASKET and (sizes > 1).sum() >= min(200, max(len(begins) / 10, 1)):
        begins = begins[sizes > 1]
    turns = np.arange(len(begins)) - runs(timeline.shoppers[begins]).first
    # A first step has no history, and a few such questions teach all there is to learn.
    strangers = begins == shopper.starts[shopper.numbers[begins]]
    if purpose is not Purpose.BASKET:
        turns[strangers] = np.where(
            rng.random(strangers.sum()) < 0.15 * len(begins) / max(strangers.sum(), 1), 0, 99
        )
    order = np.argsort(turns + rng.random(len(begins)))
    begins = begins[order[turns[order] < 10]]
    if purpose is Purpose.BASKET:
        begins = np.tile(begins, 2)
    had = np.zeros(timeline.product_count, bool)
    asked = 0
    for begin in begins.tolist():
        if asked == most:
            return
        number, who = step.numbers[begin], shopper.numbers[begin]
        end = step.starts[number + 1]
        history = timeline.history(shopper.starts[who], begin)
        context = _NOTHING
        if purpose is Purpose.BASKET and end - begin > 1:
            mixed = rng.permutation(timeline.products[begin:end])
            shown = min(rng.integers(1, 4), len(mixed) - 1)
            history, context, answers = history[:0], mixed[:shown], mixed[shown:]
            gains = np.ones(len(answers), np.float32)
        else:
            end = min(step.starts[min(number + 3, len(step.starts) - 1)], shopper.starts[who + 1])
            answers = timeline.products[begin:end]
            gains = timeline.say[begin:end] * np.float32(0.4) ** (
                step.numbers[begin:end] - number
            ).astype(np.float32)
            if purpose is Purpose.BASKET:
                if not len(history):
                    continue
                history, context = (
                    history[:0],
                    history[-rng.integers(1, 4) :, PRODUCT].astype(np.int32),
                )
            elif end - begin > 1 and step.starts[number + 1] - begin > 1 and rng.random() < 0.1:
                context = rng.permutation(timeline.products[begin : step.starts[number + 1]])[
                    : rng.integers(1, 3)
                ]
        barred = context
        if purpose is Purpose.NEW:
            kinds = history[:, KIND]
            barred = np.concatenate((context, history[(kinds != VIEW) & (kinds != CART), PRODUCT]))
        had[barred] = True
        kept = (gains > 0) & ~had[answers]
        had[barred] = False
        answers, gains = answers[kept], gains[kept]
        if len(answers):
            if len(answers) > 1:
                answers, places = np.unique(answers, return_index=True)
                gains = gains[places]
            asked += 1
            yield Question(int(timeline.shoppers[begin]), history, context, answers, gains)
