"""The ways in which a shop files its products. Many products share each, so each is read once."""

from collections import defaultdict

from app.model.taxonomy.audience_reading import read_shelf
from app.model.taxonomy.labels import candidates, levels
from app.model.taxonomy.structure import Labels, choose_kinds, overlap_freely
from app.model.taxonomy.words import ONE_SORT, words

_NO_BRANDS: frozenset[str] = frozenset()


class Filing:
    """A product's categories, its brand if that names one of them, and its `kind` attribute."""

    def __init__(self, categories: tuple[str, ...], brand: str, kind: str) -> None:
        self.categories, self.brand, self.kind = categories, brand, kind
        self.levels = tuple({level for path in categories for level in levels(path)})
        self.shelf = read_shelf(categories)
        self.sorts = sorts_named(words(" ".join(categories)))
        self.drop_brands(_NO_BRANDS)

    def drop_brands(self, brands: frozenset[str]) -> None:
        found = [self.kind] if self.kind else candidates(self.categories, brands)
        self.spellings = {label.casefold(): label for label in found}
        self.without = brands
        self.labels: Labels = tuple(sorted(self.spellings))


def sorts_named(found: list[str]) -> int:
    """A bit for each sort of goods in `ONE_SORT` that the words name."""
    return sum(1 << bit for bit, sort in enumerate(ONE_SORT) if not sort.isdisjoint(found))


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
    chosen = choose_kinds(sets)
    kinds = [each.labels if each.kind else chosen.get(each.labels, each.labels) for each in filings]
    spellings: dict[str, str] = {}
    for filing in filings:
        spellings.update(filing.spellings)
    names = {kind: " | ".join([spellings[label] for label in kind]) for kind in set(kinds)}
    return [names[kind] for kind in kinds], bool(chosen) and overlap_freely(sets)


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
