"""The ways in which a shop files its products. Many products share each, so each is read once."""

from collections import defaultdict

from app.model.taxonomy.audience_reading import read_shelf
from app.model.taxonomy.labels import candidates, levels, without_people
from app.model.taxonomy.structure import Labels, choose_kinds
from app.model.taxonomy.words import DRINKS, MEDIA, REGIONS, YARN, words

IS_MEDIA, IS_DRINK, IS_YARN = 1, 2, 4
"""Bits for the goods that are filed by genre, region or weight, and rightly bought by the pile."""


class Filing:
    """A product's categories, its brand if that names one of them, and its `kind` attribute."""

    def __init__(self, categories: tuple[str, ...], brand: str, kind: str) -> None:
        self.categories, self.brand, self.kind = categories, brand, kind
        self.levels = tuple({level for path in categories for level in levels(path)})
        self.shelf = read_shelf(categories)
        named = words(" ".join(categories))
        self.sorts = sorts_named(named) | (0 if REGIONS.isdisjoint(named) else IS_DRINK)
        self.drop_brands(frozenset([brand] if brand else []))

    def drop_brands(self, brands: frozenset[str]) -> None:
        found = [self.kind] if self.kind else candidates(self.categories, brands)
        self.spellings = {label.casefold(): label for label in found}
        self.without = brands
        self.labels: Labels = tuple(sorted(self.spellings))


def sorts_named(found: list[str]) -> int:
    sorts = ((IS_MEDIA, MEDIA), (IS_DRINK, DRINKS), (IS_YARN, YARN))
    return sum(bit for bit, sort in sorts if not sort.isdisjoint(found))


def kinds_of(filings: list[Filing], counts: list[int]) -> tuple[list[str], bool]:
    """Each filing's kind or "", given its number of products, and whether they are only genres."""
    brands = _brands(filings, counts)
    sets: dict[Labels, int] = defaultdict(int)
    for filing, count in zip(filings, counts, strict=True):
        if brands or filing.without:
            named = brands.intersection(filing.levels)
            if named != filing.without:
                filing.drop_brands(named)
        if filing.labels and not filing.kind:
            sets[filing.labels] += count
    chosen, are_genres = choose_kinds(sets)
    kinds = [each.labels if each.kind else chosen.get(each.labels, each.labels) for each in filings]
    written = {spelling for filing in filings for spelling in filing.spellings.values()}
    written |= set(map(without_people, written))
    spellings = {spelling.casefold(): spelling for spelling in sorted(written, reverse=True)}
    names = {kind: " | ".join(map(spellings.__getitem__, _for_anybody(kind))) for kind in {*kinds}}
    return [names[kind] for kind in kinds], are_genres


def _for_anybody(labels: Labels) -> Labels:
    return tuple(sorted(set(map(without_people, labels)) - {""})) or labels


def _brands(filings: list[Filing], counts: list[int]) -> frozenset[str]:
    """The categories named after the brand of many of their products."""
    lead: dict[str, int] = defaultdict(int)
    for filing, count in zip(filings, counts, strict=True):
        if filing.brand:
            lead[filing.brand] += 3 * count
    for filing, count in zip(filings, counts, strict=True) if lead else ():
        for level in filing.levels:
            if level in lead:
                lead[level] -= count
    return frozenset(brand for brand, margin in lead.items() if margin >= 0)
