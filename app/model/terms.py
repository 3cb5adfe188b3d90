"""A catalogue entry as weighted terms: its words, parts of those words, and its labels."""

import re
from functools import lru_cache

from app.domain.folding import folded
from app.domain.products import Product, enclosing

_CATEGORIES_WEIGHT, _TAGS_WEIGHT, _BRAND_WEIGHT = 1.3, 0.8, 0.9
"""A word of the title weighs 1. A product's categories share their weight, as do its tags."""
_NUMBER_WEIGHT = 0.5
"""A size, an initial or a model number says less about what a product is."""
_WORDS_TO_HALVE = 20
"""A text names the product first and its details later, so a word this far in counts half."""
_DESCRIPTION_WEIGHT = 0.35
_MOST_WORDS = 60
_LONGEST_WORD = 30
# Chinese and Japanese have no spaces, so each of their characters stands as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|e?s|en|e|y)$")
"""The commonest endings of plurals, and of the singulars that go with them."""


def label_term(label: str) -> str:
    """Categories, tags, brands and interests share one space, apart from words."""
    return "#" + label.casefold()


def terms(product: Product) -> dict[str, float]:
    """A term that occurs twice has the higher of its weights."""
    found: dict[str, float] = {}
    for place, word in enumerate(_words(product.title)):
        weight = 1 / (1 + place / _WORDS_TO_HALVE)
        for term, share in _parts(word):
            if share * weight > found.get(term, 0):
                found[term] = share * weight
    # Whole words are enough for a description, which has many more of them.
    for place, word in enumerate(_words(product.description)):
        found.setdefault(_stem(word), _DESCRIPTION_WEIGHT / (1 + place / _WORDS_TO_HALVE))
    levels = dict.fromkeys(level for path in product.categories for level in enclosing(path))
    brands = [product.brand] if product.brand else []
    for labels, weight in (
        (list(levels), _CATEGORIES_WEIGHT),
        (list(product.tags), _TAGS_WEIGHT),
        (brands, _BRAND_WEIGHT),
    ):
        for label in labels:
            found.setdefault(label_term(label), weight / len(labels) ** 0.5)
    return found


def _words(text: str | None) -> list[str]:
    return _WORD.findall(folded(text[: 15 * _MOST_WORDS]))[:_MOST_WORDS] if text else []


def _stem(word: str) -> str:
    return _ENDING.sub("", word) if word.isalpha() else word


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[tuple[str, float], ...]:
    """The word's stem and pieces of it, with weights whose squares sum to 1.

    The pieces let "teapot" match "tea pot" and "Kaffeetasse" match "Tassen", in any language.
    """
    if not word.isalpha() or (len(word) == 1 and word.isascii()):
        return ((word, _NUMBER_WEIGHT),)
    stem = _stem(word)
    parts: dict[str, float] = {}
    if 4 < len(stem) <= _LONGEST_WORD:
        inner = [stem[at : at + 4] for at in range(1, len(stem) - 4)] if len(stem) > 7 else []
        parts = dict.fromkeys([stem[:3], stem[-3:], *inner], 0.3)
        parts |= dict.fromkeys([stem[:4], stem[-4:]], 0.5)
    parts[stem] = 1
    length = sum(weight**2 for weight in parts.values()) ** 0.5
    return tuple((term, weight / length) for term, weight in parts.items())
