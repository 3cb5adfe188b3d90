"""Kinds from titles: the noun that many of them end with, or in some languages start with."""

import re

import numpy as np

from app.engine.arrays import Ints
from app.model.history import NONE
from app.model.taxonomy import words as lexicon

KEPT_WORDS = 5
_FEWEST_TITLES = 4
_LEAST_AS_HEAD = 0.6
"""A noun such as "mug" ends most titles that have it, and a motif such as "skull" does not."""
_LEAST_COVERAGE = 0.3
"""If fewer titles than this have a recurring head, those heads are mostly names and chance."""
_LEAST_AGREEMENT = 0.7
_LEAST_NAMED = 0.35
_LARGEST_NUMBER = 2**31 - 1
_PLURAL = re.compile(r"(?<=\w\w[^su])s$|(?:(?<=x)|(?<=[sc]h)|(?<=ss))es$")
_ENDS = lexicon.BREAKS | lexicon.LINKS
_SKIPPED = lexicon.SMALL | lexicon.DETAILS | lexicon.COLOURS | lexicon.ROMANCE_DETAILS
_UNSAID = _SKIPPED | lexicon.UNITS
_ROMANCE = lexicon.ROMANCE_LINKS | lexicon.ROMANCE_DETAILS


def telling_words(title: list[str]) -> list[str]:
    """The title's first phrase without its details. If it is long, its first and last words."""
    found: list[str] = []
    for word in title:
        if found and word in _ENDS:
            break
        if len(word) > 2 and word not in _SKIPPED and (word := word.replace("-", "")).isalpha():
            found.append(_PLURAL.sub("", word) if word[-1] == "s" else word)
    return found[:1] + found[1:][1 - KEPT_WORDS :]


def wording(title: list[str]) -> int:
    """A number that titles share if they differ only in sizes and colours. 0 if little is left."""
    left = tuple([word for word in title if word not in _UNSAID and not word[0].isdigit()])
    return hash(left) % _LARGEST_NUMBER + 1 if len(left) > 1 else 0


def starts_with_noun(title: list[str]) -> bool:
    """Whether the title seems to be in a language that puts the noun first."""
    return not _ROMANCE.isdisjoint(title) and lexicon.OTHER_LINKS.isdisjoint(title)


def recurring_heads(phrases: Ints, heads: Ints) -> Ints:
    """Each title's head if the shop uses that word as a noun, or else NONE.

    `phrases` has a row of word numbers for each title, padded with 0, which is no word.
    """
    uses = np.bincount(phrases.ravel(), minlength=1)
    as_head = np.bincount(heads, minlength=len(uses))
    is_noun = (as_head >= _FEWEST_TITLES) & (as_head >= _LEAST_AS_HEAD * uses)
    is_noun[0] = False
    has_noun = is_noun[heads]
    has_noun &= np.count_nonzero(has_noun) >= _LEAST_COVERAGE * len(heads)
    return np.where(has_noun, heads, NONE).astype(np.int32)


def name_the_kinds(heads: Ints, kinds: Ints) -> bool:
    """Whether each kind has its own noun, as "Shirts" has and "Kitchen" has not."""
    by_kind = [np.bincount(heads[kinds == kind]) for kind in np.unique(kinds)]
    nouns = {int(counts.argmax()): int(counts.max()) for counts in sorted(by_kind, key=np.max)}
    named = [count for noun, count in nouns.items() if noun]
    return len(named) > 2 and sum(named) >= _LEAST_NAMED * len(heads)


def usual_kinds(heads: Ints, kinds: Ints, wanted: Ints) -> Ints:
    """For each wanted head, the kind that most of the products with that head have, or NONE."""
    usual = np.full(max(heads.max(initial=0), wanted.max(initial=0)) + 1, NONE, np.int32)
    is_wanted = np.zeros(len(usual), np.bool_)
    is_wanted[wanted] = True
    is_wanted[0] = False
    rows = np.flatnonzero(is_wanted[heads])
    pairs, counts = np.unique(heads[rows].astype(np.int64) << 32 | kinds[rows], return_counts=True)
    totals = np.bincount(heads[rows], minlength=len(usual))[pairs >> 32]
    agreed = pairs[(counts > 1) & (counts >= _LEAST_AGREEMENT * totals)]
    usual[agreed >> 32] = agreed & 0xFFFFFFFF
    return usual[wanted]
