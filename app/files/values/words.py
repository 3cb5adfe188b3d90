"""The words for an event's type, an order's status, and yes or no."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from shlex import quote
from unicodedata import normalize

from app.domain.errors import Invalid
from app.domain.events import Kind
from app.domain.values import shown


class RowType(IntEnum):
    """What a row can be besides an event."""

    RETURN = -1
    SKIP = -2


@lru_cache(10_000)
def word_key(word: str) -> str:
    """Words match whatever their case and punctuation. WooCommerce's statuses may have a prefix."""
    with suppress(ValueError):
        return f"{float(word):g}"
    bare = normalize("NFKC", word).strip().casefold().removeprefix("wc-").removesuffix(".")
    return re.sub(r"(?<=\w)[\W_]+(?=\w)", "", bare)


@dataclass(frozen=True)
class Vocabulary[T]:
    name: str
    meanings: Mapping[str, T]
    """By the key of each word."""
    usual: tuple[str, ...]
    """One word for each meaning, to offer to a user whose file has another."""

    def with_words(self, words: Iterable[tuple[str, str]]) -> Vocabulary[T]:
        """Adds each word that is paired with a word which this vocabulary knows."""
        keys = ((word_key(word), word_key(meaning)) for word, meaning in words)
        added = {word: self.meanings[meaning] for word, meaning in keys if meaning in self.meanings}
        return Vocabulary(self.name, {**self.meanings, **added}, self.usual)

    def meaning(self, word: str) -> T | None:
        return self.meanings.get(word_key(word))

    def knows(self, word: str) -> bool:
        return word_key(word) in self.meanings

    def read(self, word: str, column: Iterable[str] = ()) -> T:
        """A refusal also names the column's other unknown words, so one run lists every word."""
        if (meaning := self.meaning(word)) is not None:
            return meaning
        others = [shown(each) for each in column if each not in ("", word) and not self.knows(each)]
        raise Invalid(
            f"{shown(word)} is not a known {self.name}"
            + f" (nor is {', '.join(others[:8])})" * bool(others)
            + f"; pass --map {quote(f'{word[:200]}=MEANING')}, where MEANING is "
            + f"{', '.join(self.usual[:-1])} or {self.usual[-1]}"
        )


def _vocabulary[T](name: str, words: Mapping[T, str]) -> Vocabulary[T]:
    meanings = {word_key(word): meaning for meaning, some in words.items() for word in some.split()}
    return Vocabulary(name, meanings, tuple(some.split()[0] for some in words.values()))


TYPES: Vocabulary[int] = _vocabulary(
    "type of event",
    {
        Kind.PURCHASE: "purchase purchased buy bought order ordered sale sold transaction",
        Kind.RATING: "rating rate rated review",
        Kind.VIEW: "view viewed view_item page_view product_view product_viewed detail_view "
        "pv click clicked read",
        Kind.CART: "cart add_to_cart added_to_cart cart_add basket add_to_basket",
        Kind.DISLIKE: "dislike disliked",
        RowType.RETURN: "return returned refund",
        RowType.SKIP: "skip",
    },
)

STATUSES = _vocabulary(
    "status",
    {
        True: "paid complete completed processing processed confirmed accepted approved published "
        "payment_accepted remote_payment_accepted processing_in_progress authorized authorised "
        "partially_paid partially_refunded invoiced shipped partially_shipped dispatched sent "
        "in_transit out_for_delivery delivered fulfilled success successful succeeded ok "
        "yes true",
        False: "cancelled canceled pending pending_payment awaiting_payment unpaid on_hold holded "
        "failed payment_failed payment_error declined denied rejected incomplete abandoned expired "
        "refunded returned chargeback reversed void voided fraud draft checkout_draft auto_draft "
        "trash deleted spam unapproved unpublished no false skip",
    },
)
"""Whether a row counts."""

TRUTHS = _vocabulary(
    "way to say yes or no",
    {
        True: "yes y true t 1 on wahr vrai ja oui available visible catalog catalog,search both "
        "everywhere publish published active enabled in_stock limited_availability low_stock "
        "backorder on_backorder preorder continue unlimited infinite ∞ notify",
        # -1 is a WooCommerce draft.
        False: "no n false f 0 -1 off falsch faux nein non unavailable not_available hidden search "
        "invisible none nowhere not_visible_individually draft pending private future trash "
        "inactive disabled archived unlisted discontinued out_of_stock sold_out deny",
    },
)
"""Whether a product is on sale, in any of the ways that a catalogue says so."""

VOCABULARIES = (TYPES, STATUSES, TRUTHS)
