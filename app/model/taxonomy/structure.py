"""One kind for each set of categories, to judge by how the shop's categories overlap."""

from collections import defaultdict
from collections.abc import Mapping

from app.domain.products import PATH_SEPARATOR

Labels = tuple[str, ...]
"""A product's candidate categories, sorted and in lower case."""
Counts = Mapping[Labels, int]
"""How many products have each set."""

_FEWEST_CUT = 3
"""A label such as "Gels" may be a real level under two parents, but seldom under three."""
_RARELY = 0.05
_MOST_OVERLAPPING = 0.3


def choose_kinds(counts: Counts) -> dict[Labels, Labels]:
    """For each set of several categories, one path or the flat labels that make up a path."""
    chosen = {labels: labels for labels in counts if len(labels) > 1}
    if not chosen:
        return {}
    cutting = _cutting(counts)
    left: dict[Labels, int] = defaultdict(int)
    for labels, count in counts.items():
        if len(labels) > 1 and not cutting.isdisjoint(labels):
            chosen[labels] = tuple(each for each in labels if each not in cutting) or labels
        left[chosen.get(labels, labels)] += count
    settled = _one_path(left) | _merged_flat(left)
    found = {labels: chosen.get(labels, labels) for labels in counts}
    return {labels: settled.get(kept, kept) for labels, kept in found.items()}


def overlap_freely(counts: Counts) -> bool:
    """Whether the labels are like genres: each can stand alone, and they mix in any way."""
    sizes = _sizes(counts)
    free = {each for each, size in sizes.items() if counts.get((each,), 0) >= _RARELY * size}
    free = {each for each in free if PATH_SEPARATOR not in each}
    mixed = sum(count for labels, count in counts.items() if len(free.intersection(labels)) > 1)
    return mixed > _MOST_OVERLAPPING * sum(counts.values())


def _cutting(counts: Counts) -> set[str]:
    """The labels that take a few products from each of many sets that are whole without them."""
    cuts: dict[str, int] = defaultdict(int)
    taken: dict[str, int] = defaultdict(int)
    for labels, count in counts.items():
        for at, label in enumerate(labels if len(labels) > 1 else ()):
            if counts.get(labels[:at] + labels[at + 1 :], 0) >= count:
                cuts[label] += 1
                taken[label] += count
    sizes = _sizes(counts)
    return {each for each in cuts if cuts[each] >= _FEWEST_CUT and 3 * taken[each] > sizes[each]}


def _one_path(counts: Counts) -> dict[Labels, Labels]:
    """Of several paths, the deepest and least mixed one, in a tree that can stand alone."""
    several = [each for each in counts if len(each) > 1 and PATH_SEPARATOR in "".join(each)]
    if not several:
        return {}
    sizes, mixes = _sizes(counts), _sizes(dict.fromkeys(several, 1))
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


def _merged_flat(counts: Counts) -> dict[Labels, Labels]:
    """The sets of flat labels that are only a rarer way to file another set's products."""
    sizes = _sizes(counts)
    merged: dict[Labels, Labels] = {}
    for labels, count in counts.items():
        if len(labels) < 2 or PATH_SEPARATOR in "".join(labels):
            continue
        rests = [labels[:at] + labels[at + 1 :] for at in range(len(labels))]
        commoner = [(counts[rest], rest) for rest in rests if counts.get(rest, 0) >= count]
        broadest = rests[labels.index(max(labels, key=sizes.__getitem__))]
        if len(commoner) > 1:  # The product is in two kinds.
            merged[labels] = min(commoner)[1]
        elif counts.get(broadest, 0) >= count:  # Few are also filed under the ancestor.
            merged[labels] = broadest
        elif broadest in counts:  # Most are.
            merged[broadest] = max(
                labels, merged.get(broadest, labels), key=lambda s: (counts[s], s)
            )
    return merged


def _sizes(counts: Counts) -> dict[str, int]:
    sizes: dict[str, int] = defaultdict(int)
    for labels, count in counts.items():
        for label in labels:
            sizes[label] += count
    return sizes
