"""A catalogue entry as words, for telling which products are alike."""

import re
from collections.abc import Iterator

from app.domain.products import PATH_SEPARATOR, Product

# Chinese and Japanese have no spaces, so each of their characters stands as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]{2,}")


def label_term(label: str) -> str:
    """Categories, tags, brands and interests share one space, apart from title words."""
    return "#" + label.casefold()


def enclosing(category: str) -> Iterator[str]:
    """`A > B` lies in `A` and in `A > B`."""
    parts = category.split(PATH_SEPARATOR)
    return (PATH_SEPARATOR.join(parts[: depth + 1]) for depth in range(len(parts)))


def terms(product: Product) -> list[str]:
    """Each title word, category level, tag and brand, once."""
    found = _WORD.findall(product.title.casefold()) if product.title else []
    for category in product.categories:
        found += map(label_term, enclosing(category))
    found += map(label_term, product.tags)
    if product.brand:
        found.append(label_term(product.brand))
    return list(dict.fromkeys(found))
