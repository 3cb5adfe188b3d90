"""Which of a product's categories could be its kind, to judge by their words."""

import re
from functools import lru_cache

from app.domain.products import PATH_SEPARATOR, enclosing
from app.model.taxonomy import words as lexicon
from app.model.taxonomy.audience import PETS
from app.model.taxonomy.audience_words import ALONE, is_bare_audience, named_audience
from app.model.taxonomy.words import words

_NUMBER = re.compile(r"(ss|aw|fw)?\d[\d-]*(eur|zl|kr)?")
_LETTER_OR_SIZE = re.compile(r"[a-z]|x+[sl]", re.IGNORECASE)
_EMPTY = lexicon.OFFERS | lexicon.OCCASIONS | lexicon.GIFTS | lexicon.BRANDS


def candidates(categories: tuple[str, ...], brands: frozenset[str]) -> list[str]:
    """The most specific categories, without levels such as "Sale" or one of the `brands`.

    A path such as "Sale > Shoes" counts only if the product has no better one.
    """
    cleaned = [_cleaned(path, brands) for path in categories]
    paths = [path for path, is_aside in cleaned if path and not is_aside]
    if all(map(_is_audience, paths)):
        paths += [path for path, is_aside in cleaned if path and is_aside]
    if all(map(_is_audience, paths)):
        return []
    audiences = [path for path in paths if _is_audience(path)]
    if len(audiences) > 1 or any(PATH_SEPARATOR in path for path in paths):
        paths = [path for path in paths if path not in audiences]
    # Some platforms also list a product under each ancestor, by its path or by its bare name.
    above = {each.casefold() for path in paths for each in enclosing(path)[:-1]}
    above |= {each for path in paths if PATH_SEPARATOR in path for each in levels(path)}
    return [path for path in paths if path.casefold() not in above]


@lru_cache(maxsize=20_000)
def without_people(path: str) -> str:
    """Men's and unisex shoes are one kind. Food for dogs and food for cats are two."""
    return PATH_SEPARATOR.join(
        level
        for level in path.split(PATH_SEPARATOR)
        if not _is_audience(level) or any(named_audience(word)[0] & PETS for word in words(level))
    )


def levels(path: str) -> list[str]:
    return path.casefold().split(PATH_SEPARATOR)


@lru_cache(maxsize=20_000)
def _cleaned(path: str, brands: frozenset[str]) -> tuple[str, bool]:
    """The path's telling levels, and whether it lies aside from the shop's main tree."""
    kept: list[str] = []
    is_aside = is_brand = False
    for level in path.split(PATH_SEPARATOR):
        found = words(level)
        telling = {word for word in found if word not in lexicon.SMALL}
        named = {word for word in telling if not _NUMBER.fullmatch(word)}
        rest = named - _EMPTY - (lexicon.FILLERS if len(telling) > 1 else set())
        if (telling and telling <= lexicon.ROOTS) or lexicon.UNSORTED.fullmatch(" ".join(found)):
            continue
        if is_brand or level.casefold() in brands:
            is_aside, is_brand = is_aside or not kept, False
        elif named != rest and all(map(_is_audience, rest - lexicon.ROOTS)):
            is_aside, is_brand = True, not named.isdisjoint(lexicon.BRANDS)
        else:
            describes = (named and named <= lexicon.TAGS) or _LETTER_OR_SIZE.fullmatch(level)
            is_tag = level == path and bool(describes)
            is_facet = not kept and level != path and not lexicon.FACETS.isdisjoint(found)
            is_aside = is_aside or is_tag or is_facet or not named.isdisjoint(lexicon.OFFERS)
            kept.append(level)
    return PATH_SEPARATOR.join(kept), is_aside


@lru_cache(maxsize=20_000)
def _is_audience(path: str) -> bool:
    found = [word for word in words(path) if word not in lexicon.SMALL]
    return bool(found) and all(word in ALONE or is_bare_audience(word) for word in found)
