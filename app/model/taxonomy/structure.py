"""One kind for each set of categories, to judge by how the shop's categories overlap."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

from app.domain.products import PATH_SEPARATOR

Labels = tuple[str, ...]
"""A product's candidate categories, sorted and in lower case."""
Counts = Mapping[Labels, int]
"""How many products have each set."""
Sizes = Mapping[str, int]
"""How many products have each label."""

_FEWEST_CUT = 3
"""A label such as "Gels" may be a real level under two parents, but seldom under three."""
_ROUNDS = 3
_FEW, _MANY = 3, 50
_LEAST_TAKEN = 0.3
_RARELY = 0.05
_MOST_OVERLAPPING = 0.3


def choose_kinds(counts: Counts) -> tuple[dict[Labels, Labels], bool]:
    """One path, or the flat labels that make up a path, for the sets that need a choice.

    Also whether the labels are only genres.
    """
    if all(len(labels) == 1 for labels in counts):
        return {}, False
    sizes = _sizes(counts)
    chosen, left = {labels: labels for labels in counts}, counts
    # Without one label that cuts across, more sets are whole, which gives away the next.
    for _ in range(_ROUNDS):
        if not (cutting := _cutting(left, sizes)):
            break
        uncut = {old: tuple([each for each in old if each not in cutting]) or old for old in left}
        chosen = {labels: uncut[kept] for labels, kept in chosen.items()}
        left = _merged_counts(chosen, counts)
    settled = _one_path(left, sizes) | _merged_flat(left, sizes)
    chosen = {labels: settled.get(kept, kept) for labels, kept in chosen.items()}
    return chosen | _tangled(chosen, counts), _are_genres(counts, sizes)


def _tangled(chosen: Mapping[Labels, Labels], counts: Counts) -> dict[Labels, Labels]:
    """No kind for a heap of flat labels, if most products have a heap that hardly any shares."""
    sizes = _merged_counts(chosen, counts)
    rare = sum(size for kind, size in sizes.items() if len(kind) > _FEW >= size)
    if rare <= max(sum(counts.values()) / 2, _MANY):
        return {}
    return {labels: () for labels, kind in chosen.items() if len(kind) > _FEW}


def _merged_counts(chosen: Mapping[Labels, Labels], counts: Counts) -> dict[Labels, int]:
    merged: dict[Labels, int] = defaultdict(int)
    for labels, count in counts.items():
        merged[chosen[labels]] += count
    return merged


def _are_genres(counts: Counts, sizes: Sizes) -> bool:
    """Whether the labels can each stand alone, and mix in any way."""
    flat = (each for each in sizes if PATH_SEPARATOR not in each)
    free = {each for each in flat if counts.get((each,), 0) >= _RARELY * sizes[each]}
    mixed = sum(count for labels, count in counts.items() if len(free.intersection(labels)) > 1)
    return mixed > _MOST_OVERLAPPING * sum(counts.values())


def _cutting(counts: Counts, sizes: Sizes) -> set[str]:
    """The labels that take a few products from each of many sets that are whole without them."""
    cuts: dict[str, list[Labels]] = defaultdict(list)
    taken: dict[str, int] = defaultdict(int)
    for labels, count in counts.items():
        for label, rest in _without_each(labels):
            whole = counts.get(rest, 0)
            # A few products with only a theme do not make it a kind that the real ones cut across.
            if whole >= count and (len(rest) > 1 or whole >= _RARELY * sizes[rest[0]]):
                cuts[label].append(rest)
                taken[label] += count
    cutting: set[str] = set()
    # Sets that differ only by a label that cuts more widely count as one.
    suspects = [(-len(rests), label) for label, rests in cuts.items() if len(rests) >= _FEWEST_CUT]
    for _, label in sorted(suspects):
        is_wide = len({frozenset(rest) - cutting for rest in cuts[label]}) >= _FEWEST_CUT
        if is_wide and taken[label] > _LEAST_TAKEN * sizes[label]:
            cutting.add(label)
    return cutting


def _one_path(counts: Counts, sizes: Sizes) -> dict[Labels, Labels]:
    """Of several paths, the deepest and least mixed one, in a tree that can stand alone."""
    several = [each for each in counts if len(each) > 1 and PATH_SEPARATOR in "".join(each)]
    if not several:
        return {}
    mixes = _sizes(dict.fromkeys(several, 1))
    in_tree: dict[str, int] = defaultdict(int)
    alone: dict[str, int] = defaultdict(int)
    for label, size in sizes.items():
        root = label.partition(PATH_SEPARATOR)[0]
        in_tree[root] += size
        alone[root] += counts.get((label,), 0)
    ranks = {}
    for label, mixed in mixes.items():
        root, *below = label.split(PATH_SEPARATOR)
        is_aside = alone[root] < _RARELY * in_tree[root]
        ranks[label] = (is_aside, -len(below), mixed, sizes[label], label)
    return {labels: (min(labels, key=ranks.__getitem__),) for labels in several}


def _merged_flat(counts: Counts, sizes: Sizes) -> dict[Labels, Labels]:
    """The sets of flat labels that are only a rarer way to file another set's products."""
    merged: dict[Labels, Labels] = {}
    for labels, count in counts.items():
        if len(labels) < 2 or PATH_SEPARATOR in "".join(labels):
            continue
        rests = dict(_without_each(labels))
        commoner = [(counts[rest], rest) for rest in rests.values() if counts.get(rest, 0) >= count]
        broadest = rests[max(labels, key=sizes.__getitem__)]
        if len(commoner) > 1:  # The product is in two kinds.
            merged[labels] = min(commoner)[1]
        elif counts.get(broadest, 0) >= count:  # Few are also filed under the ancestor.
            merged[labels] = broadest
        elif broadest in counts:  # Most are.
            merged[broadest] = max(
                labels, merged.get(broadest, labels), key=lambda s: (counts[s], s)
            )
    return merged


def _without_each(labels: Labels) -> Iterator[tuple[str, Labels]]:
    return zip(reversed(labels), combinations(labels, len(labels) - 1), strict=False)


def _sizes(counts: Counts) -> dict[str, int]:
    sizes: dict[str, int] = defaultdict(int)
    for labels, count in counts.items():
        for label in labels:
            sizes[label] += count
    return sizes
