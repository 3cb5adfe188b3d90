"""The signals of a shopper and a product, and the cheap score that picks the head."""

import numpy as np

from app.engine.arrays import Floats, Ints
from app.engine.jit import kernel
from app.engine.selection import best
from app.model import signals as s
from app.model.shopper import OWN, Shopper
from app.model.signals import Scorer, Signals

HEAD = 192


@kernel
def _squash(link: np.float32) -> np.float32:
    """About ln(1 + 300x), read off the bits of the float: the library's log does not vectorise."""
    bits = np.float32(np.float32(1) + np.float32(300) * link).view(np.int32)
    return np.float32(np.int32(bits - np.int32(127 << 23))) * np.float32(0.6931472 / (1 << 23))


@kernel
def signals_of(signals: Signals, shopper: Shopper, products: Ints) -> Floats:
    """A row for each signal and a column for each product."""
    embeddings, facts = signals.embeddings, signals.facts
    starts, numbers, values = signals.words
    slots, _, links, _, _, vectors, words, traits = shopper
    found = np.empty((s.WIDTH, len(products)), np.float32)
    for n in range(len(products)):
        product = np.uint32(products[n])
        slot = slots[product]
        for row in range(s.LINKS):
            found[row, n] = links[slot, row]
        for row in range(s.TRAITS - s.FACTS):
            found[s.FACTS + row, n] = facts[product, row]
        taste = latest = longer = against = np.float32(0)
        for f in range(embeddings.shape[1]):
            taste += vectors[0, f] * embeddings[product, f]
            latest += vectors[1, f] * embeddings[product, f]
            longer += vectors[2, f] * embeddings[product, f]
            against += vectors[3, f] * embeddings[product, f]
        length = found[s.LENGTH, n]
        found[s.TASTE, n], found[s.CLOSE_TO_DISLIKED, n] = taste, against / length
        found[s.CLOSE, n], found[s.CLOSE + 1, n] = latest / length, longer / length
        latest = longer = np.float32(0)
        for word in range(np.uint64(starts[product]), np.uint64(starts[product + 1])):
            latest += words[np.uint32(numbers[word]), 0] * values[word]
            longer += words[np.uint32(numbers[word]), 1] * values[word]
        found[s.WORDS, n], found[s.WORDS + 1, n] = latest, longer
        found[s.PRICE_GAP, n] = abs(found[s.PRICE, n] - traits[s.PRICE_LEVEL])
    for row in range(s.LINKS):
        for n in range(len(products)):
            found[row, n] = _squash(found[row, n])
    for row in range(s.TRAITS, s.WIDTH):
        found[row] = traits[row]
    return found


@kernel
def shortlist(signals: Signals, scorer: Scorer, shopper: Shopper) -> Ints:
    """The head, best first: of the linked and the popular products, those of highest cheap score.

    Words and prices are left out of the score here, as the table of alike products has them.
    """
    embeddings, facts, cheap, prior = signals.embeddings, signals.facts, scorer.cheap, scorer.prior
    slots, linked, links, barred, _, vectors, _, _ = shopper
    products = np.empty(len(linked) + len(scorer.popular), np.int32)
    scores = np.zeros(len(products), np.float32)
    count = 0
    weights = np.zeros(16, np.float32)
    for row in range(s.LINKS):
        weights[row] = cheap[row]
    for slot in range(OWN, len(linked)):
        score = np.float32(0)
        for row in range(links.shape[1]):
            score += weights[row] * _squash(links[slot, row])
        products[count], scores[count] = linked[slot], score
        count += not barred[slot]
    scores[count] = 0
    for product in scorer.popular:
        products[count] = product
        count += slots[np.uint32(product)] == 0

    close = np.zeros(embeddings.shape[1], np.float32)
    for kind in range(1, 4):
        for f in range(len(close)):
            close[f] += cheap[s.TASTE + kind] * vectors[kind, f]
    for n in range(count):
        product = np.uint32(products[n])
        taste = closeness = np.float32(0)
        for f in range(len(close)):
            taste += vectors[0, f] * embeddings[product, f]
            closeness += close[f] * embeddings[product, f]
        closeness /= facts[product, s.LENGTH - s.FACTS]
        scores[n] += prior[product] + cheap[s.TASTE] * taste + closeness
    head = best(scores[:count], HEAD)
    for n in range(len(head)):
        head[n] = products[head[n]]
    return head
