"""Each product's kind and audience, worked out from the whole catalogue."""

import html
import math
from dataclasses import dataclass

import numpy as np

from app.domain.products import Product
from app.engine.arrays import Ints, Mask
from app.engine.sparse import SparseRows
from app.model.history import NONE
from app.model.taxonomy import titles
from app.model.taxonomy.audience import Audiences
from app.model.taxonomy.audience_reading import EVERYBODY, read_audience
from app.model.taxonomy.filing import IS_DRINK, IS_MEDIA, IS_YARN, Filing, kinds_of, sorts_named
from app.model.taxonomy.labels import levels
from app.model.taxonomy.words import words

WINDOW, MOST_OF_A_KIND = 4, 2
"""A varied list has at most two of a kind in any four places in a row."""

# The rows of the classifier's two tables, which have a column for each product.
_FILING, _WORDING, _FIRST_WORD, _LAST_WORD, _PHRASE = range(5)
_AUDIENCE, _PET_SHOP_AUDIENCE, _BOOK_SHOP_AUDIENCE, _IS_PET_SUPPLY = range(4)
_NOUN_IS_FIRST, _SORTS = 4, 5

_LONGEST_TITLE = 200
_PET_SHOP_SHARE = 0.15
_NOUN_FIRST_SHARE = 0.25
_ONE_SORT_SHARE = 0.6
_BOOK_SHOP_SHARE = 0.35
"""Lower, since many genres, such as "Travel", have names that any shop might use."""
_MANY_KINDS, _SEVERAL_KINDS, _FEWEST_KINDS, _LARGEST_OF_FEW = 8, 3.5, 2.5, 300
"""Narrow kinds are many, or several small ones, or a few nouns. Uneven kinds count as fewer."""


@dataclass(frozen=True)
class Taxonomy:
    """Arrays are by product index, and a variant has its parent's entries.

    Each ends with an entry of no kind or audience, which stands for any product added since.
    """

    kinds: Ints
    """An index into `kind_names`, or NONE."""
    kind_names: list[str]
    audiences: Audiences
    has_broad_kinds: bool
    """True where a list should not be varied by kind, as in a shop for books or wine."""
    is_guessed: Mask
    """Whether the kind came from the title."""
    wordings: Ints
    """Equal for one article in several sizes or colours, and 0 where the title does not tell."""
    members: SparseRows
    """The products of each kind, without variants."""

    def kind_of(self, index: int) -> int:
        kind: int = self.kinds.item(min(index, len(self.kinds) - 1))
        return kind

    def audience_of(self, index: int) -> int:
        audience: int = self.audiences.item(min(index, len(self.kinds) - 1))
        return audience

    def shelf_of(self, index: int) -> str:
        """Its audience and kind as a name that holds in any catalogue, or "" if it has no kind."""
        if (kind := self.kind_of(index)) == NONE:
            return ""
        return f"{self.audience_of(index)} {self.kind_names[kind].casefold()}"


class Classifier:
    """Reads each product once, and keeps a few numbers for it.

    Filings and words that no product has any longer are kept, but count for nothing.
    """

    def __init__(self) -> None:
        self._numbers = np.zeros((_PHRASE + titles.KEPT_WORDS, 0), np.int32)
        self._flags = np.zeros((_SORTS + 1, 0), np.uint8)
        # Filing 0 stands for an index that has no product, and word 0 for no word.
        self._filings = [Filing((), "", "")]
        self._filing_numbers: dict[tuple[tuple[str, ...], str, str], int] = {}
        self._word_numbers = {"": 0}

    def set_product(self, index: int, product: Product) -> None:
        self._make_room(index + 1)
        if product.deleted:
            self._numbers[:, index] = self._flags[:, index] = 0
            return
        attributes = {
            name.casefold().replace(" ", "_"): value for name, value in product.attributes.items()
        }
        kind = attributes.get("kind", "")
        number = self._filing_number(
            product, str(" | ".join(kind) if isinstance(kind, tuple) else kind)
        )
        filing = self._filings[number]
        title = _title_words(product)
        known = self._word_numbers
        phrase = [known.setdefault(word, len(known)) for word in titles.telling_words(title)] or [0]
        padding = [0] * (titles.KEPT_WORDS - len(phrase))
        ends = phrase[0], phrase[-1]
        self._numbers[:, index] = (number, titles.wording(title), *ends, *phrase, *padding)
        self._flags[:, index] = (
            *read_audience(attributes, filing.shelf, title),
            titles.starts_with_noun(title),
            filing.sorts | sorts_named([*title, *attributes]),
        )

    def taxonomy(self, parents: Ints) -> Taxonomy:
        """`parents` has each product's topmost parent, or the product itself."""
        size = len(parents)
        self._make_room(size)
        is_product = (parents == np.arange(size)) & (self._numbers[_FILING, :size] > 0)
        kinds, names, are_genres = self._filed_kinds(is_product)
        is_guessed = self._guess_kinds(is_product, kinds, names)
        sells_stories = self._share(_SORTS, is_product, IS_MEDIA) > _BOOK_SHOP_SHARE
        are_broad = are_genres or sells_stories or self._are_broad(is_product, kinds)
        audiences = self._audiences(is_product, parents, sells_stories)
        filed = np.flatnonzero(kinds != NONE).astype(np.int32)
        return Taxonomy(
            kinds=np.pad(kinds[parents], (0, 1), constant_values=NONE),
            kind_names=names,
            audiences=np.pad(audiences, (0, 1)),
            has_broad_kinds=are_broad,
            is_guessed=np.pad(is_guessed[parents], (0, 1)),
            wordings=np.pad(self._numbers[_WORDING].take(parents), (0, 1)),
            members=SparseRows.from_entries(
                kinds[filed], filed, np.ones(len(filed), "f"), len(names)
            ),
        )

    def _filing_number(self, product: Product, kind: str) -> int:
        brand = (product.brand or "").casefold()
        is_category = brand and any(brand in levels(path) for path in product.categories)
        key = (product.categories, brand if is_category else "", kind)
        if key not in self._filing_numbers:
            self._filing_numbers[key] = len(self._filings)
            self._filings.append(Filing(*key))
        return self._filing_numbers[key]

    def _filed_kinds(self, is_product: Mask) -> tuple[Ints, list[str], bool]:
        filings = self._numbers[_FILING, : len(is_product)] * is_product
        counts = np.bincount(filings, minlength=1)
        used = np.flatnonzero(counts[1:]) + 1
        found, are_genres = kinds_of([self._filings[n] for n in used], counts[used].tolist())
        names = sorted(set(found) - {""})
        places = {name: place for place, name in enumerate(names)}
        by_filing = np.full(len(counts), NONE, np.int32)
        by_filing[used] = [places.get(name, NONE) for name in found]
        return by_filing.take(filings), names, are_genres

    def _guess_kinds(self, is_product: Mask, kinds: Ints, names: list[str]) -> Mask:
        """Adds to `kinds` and `names` what titles tell of the products that have no kind."""
        is_missing: Mask = is_product & (kinds == NONE)
        missing, filed = np.flatnonzero(is_missing), np.flatnonzero(kinds != NONE)
        if not len(missing):
            return is_missing
        heads = self._heads(is_product)
        kinds[missing] = titles.usual_kinds(heads[filed], kinds[filed], heads[missing])
        missing = missing[kinds[missing] == NONE]
        nouns = titles.recurring_heads(self._numbers[_PHRASE:].take(missing, 1), heads[missing])
        missing, nouns = missing[nouns != NONE], nouns[nouns != NONE]
        if len(missing):
            spelled = list(self._word_numbers)
            places = {name.casefold(): place for place, name in enumerate(names)}
            by_word = np.zeros(len(spelled), np.int32)
            for noun in sorted(np.flatnonzero(np.bincount(nouns)), key=spelled.__getitem__):
                by_word[noun] = places.get(spelled[noun], len(names))
                if by_word[noun] == len(names):
                    names.append(spelled[noun])
            kinds[missing] = by_word[nouns]
        is_guessed: Mask = is_missing & (kinds != NONE)
        return is_guessed

    def _heads(self, is_product: Mask) -> Ints:
        is_first = self._share(_NOUN_IS_FIRST, is_product) > _NOUN_FIRST_SHARE
        heads: Ints = self._numbers[_FIRST_WORD if is_first else _LAST_WORD]
        return heads

    def _are_broad(self, is_product: Mask, kinds: Ints) -> bool:
        if max(self._share(_SORTS, is_product, b) for b in (IS_DRINK, IS_YARN)) > _ONE_SORT_SHARE:
            return True
        if not len(filed := np.flatnonzero(kinds != NONE)):
            return False
        usual_size = math.exp(np.log(np.bincount(kinds[filed])[kinds[filed]]).mean())
        count = len(filed) / usual_size
        if count >= (_SEVERAL_KINDS if usual_size <= _LARGEST_OF_FEW else _MANY_KINDS):
            return False
        heads = self._heads(is_product)[filed]
        return count < _FEWEST_KINDS or not titles.name_the_kinds(heads, kinds[filed])

    def _audiences(self, is_product: Mask, parents: Ints, sells_stories: bool) -> Audiences:
        row = _BOOK_SHOP_AUDIENCE if sells_stories else _AUDIENCE
        if self._share(_IS_PET_SUPPLY, is_product) > _PET_SHOP_SHARE:
            row = _PET_SHOP_AUDIENCE
        own = self._flags[row, : len(parents)]
        found = own.copy()
        variants = np.flatnonzero((own > 0) & (own.take(parents) == 0))
        np.bitwise_or.at(found, parents[variants], own[variants])
        found[found == EVERYBODY] = 0
        return found.take(parents)

    def _share(self, row: int, is_product: Mask, bit: int = 1) -> float:
        count = np.count_nonzero(is_product & (self._flags[row, : len(is_product)] & bit > 0))
        return int(count) / max(int(np.count_nonzero(is_product)), 1)

    def _make_room(self, size: int) -> None:
        if (held := self._flags.shape[1]) < size:
            added = ((0, 0), (0, max(size - held, held // 2)))
            self._numbers, self._flags = np.pad(self._numbers, added), np.pad(self._flags, added)


def _title_words(product: Product) -> list[str]:
    """Without the brand, which may be "Hush Puppies" or "Donna Karan"."""
    title = html.unescape((product.title or "")[:_LONGEST_TITLE]).lower()
    if product.brand:
        title = f" {title} ".replace(f" {product.brand.lower()} ", " | ")
    return words(title.replace("™", ""))
