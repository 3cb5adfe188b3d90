"""A product's audience, from its attributes, else its categories, else its title."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from app.domain.products import AttributeValue
from app.model.taxonomy.audience import ADULTS, BOYS, CHILDREN, GIRLS, MEN, PEOPLE, PETS, WOMEN
from app.model.taxonomy.audience_words import (
    FALSE_FRIENDS,
    FOR_OWNERS,
    FOR_PETS,
    PET_SUPPLIES,
    named_audience,
)
from app.model.taxonomy.words import (
    ANDS,
    ARTICLES,
    BREAKS,
    FORS,
    GIFTS,
    MEDIA,
    SMALL,
    listed,
    words,
)

EVERYBODY = 0xFF
"""Said to be for everybody, which unlike 0 overrides what a weaker source says."""
_MALES, _FEMALES = MEN | BOYS, WOMEN | GIRLS
_VALUES = {"m": MEN, "man": MEN, "mannlich": MEN, "masculin": MEN, "maschile": MEN, "boy": BOYS}
_VALUES |= {"f": WOMEN, "w": WOMEN, "woman": WOMEN, "weiblich": WOMEN, "feminin": WOMEN}
_VALUES |= {"femminile": WOMEN, "vrouw": WOMEN, "girl": GIRLS}
_VALUES |= dict.fromkeys(listed("kid kind junior youth teen teens barn"), CHILDREN)
_VALUES |= dict.fromkeys(listed("all alle both everybody everyone tous todos tutti"), ADULTS)
_ADULT = ("adult", "erwachsen", "volwassen", "dorosl", "vuxen", "voksen", "aikui")
_NOUN_LAST = listed("""homme femme hombre mujer uomo donna homem mulher senhora herr herre dam dame
    garcon fille enfant bebe nino nina bambino bambina menino menina madchen jungen kinder""")
"""These stand bare beside a noun, as in "Veste homme"."""


class Shelf(NamedTuple):
    """What a product's categories say."""

    people: int
    pets: int
    is_for_pets: bool
    has_stories: bool
    """The titles of books and films are not about their buyers."""


def read_shelf(categories: tuple[str, ...]) -> Shelf:
    people = pets = 0
    paths = [_plain(words(path.replace(">", "|"))) for path in categories]
    for path in paths:
        # A mug under "Gifts for him" is still anybody's mug.
        if GIFTS.isdisjoint(path):
            found = 0
            # The deepest level decides, as in "Kids > Girls" and "Dogs & cats > Cat food".
            for level in " ".join(path).split("|"):
                found = _union(level.split(), found) or found
            people, pets = people | found & PEOPLE, pets | found & PETS
    if people & CHILDREN == CHILDREN:
        sexed = {named_audience(word)[0] for path in paths for word in path} & {BOYS, GIRLS}
        people = people & ADULTS | (sum(sexed) or CHILDREN)
    text = " ".join(word for path in paths for word in path)
    is_for_pets = bool(FOR_PETS.search(text) or (pets and PET_SUPPLIES.search(text)))
    return Shelf(people, pets, is_for_pets, not MEDIA.isdisjoint(text.split()))


def read_audience(
    attributes: Mapping[str, AttributeValue], shelf: Shelf, title: list[str]
) -> tuple[int, int, bool]:
    """The audience, the audience if the shop is one for pets, and whether this suggests it is."""
    titled = 0
    if not shelf.has_stories and any(named_audience(word)[0] for word in title):
        for audience in _in_title(_plain(title)):
            titled |= audience
    gender = _union(words(str(attributes.get("gender", ""))), values=_VALUES) if attributes else 0
    people = _people(gender & PEOPLE, attributes.get("age_group"), shelf.people, titled & PEOPLE)
    if gender & PETS:
        return _one_pet(gender & PETS), _one_pet(gender & PETS), True
    pets = shelf.pets if shelf.pets.bit_count() == 1 else titled & PETS or shelf.pets
    text = " ".join(title) if pets else ""
    if gender or not pets or FOR_OWNERS.search(text):
        return people, people, shelf.is_for_pets
    pet = _one_pet(pets)
    is_supply = shelf.is_for_pets or bool(PET_SUPPLIES.search(text))
    return pet if shelf.is_for_pets else people, shelf.people or pet, is_supply


def _people(gender: int, age_group: AttributeValue | None, shelved: int, titled: int) -> int:
    found = shelved or titled
    if shelved == CHILDREN:
        found = _as_children(titled) or CHILDREN
    ages = words(str(age_group)) if age_group else []
    is_adult = any(word.startswith(_ADULT) for word in ages)
    aged = _union(ages, values=_VALUES)
    if gender & ADULTS == ADULTS and not aged & CHILDREN:
        return CHILDREN if shelved and not shelved & ADULTS and not ages else EVERYBODY
    if aged & CHILDREN and not is_adult:
        return _as_children(gender or found) or aged & CHILDREN
    if gender:
        is_childs = found and not found & ADULTS and not ages
        found = _as_children(gender) if is_childs else gender
    elif aged or is_adult:
        found = EVERYBODY if aged else found & ADULTS
    elif found & ADULTS == ADULTS and found & CHILDREN and not shelved:
        found &= CHILDREN  # "Unisex kids' hoodie"
    return EVERYBODY if found & ADULTS == ADULTS else found


def _in_title(title: list[str]) -> Iterator[int]:
    padded, is_listing = ["|", *title, "|"], False
    for before, word, after in zip(padded, title, padded[2:], strict=False):
        audience, is_sure = named_audience(word)
        if audience and (
            is_sure
            or is_listing
            or before in FORS
            or (before in BREAKS and after in BREAKS)
            or (after in ANDS and _union(title) != audience)
            or (before in BREAKS and after not in SMALL and word in ("men", "women", "ladies"))
            or (before in BREAKS and after not in SMALL and word in ("boys", "girls"))
            or (word in _NOUN_LAST and before not in ARTICLES and after not in ANDS | ARTICLES)
        ):
            yield audience
            is_listing = True
        elif word not in ANDS and word not in BREAKS:
            is_listing = False


def _union(found: list[str], above: int = 0, values: Mapping[str, int] | None = None) -> int:
    """The audiences that the words name, below a category that names those `above`."""
    named = {(values or {}).get(word) or named_audience(word)[0] for word in found}
    if named & {BOYS, GIRLS}:
        named.discard(CHILDREN)  # "Baby girls"
    union = 0
    for audience in named:
        union |= audience
    if above & PETS and not union & PETS:
        return 0
    return _as_children(union) if above == CHILDREN and union & PEOPLE else union


def _as_children(people: int) -> int:
    return (BOYS if people & _MALES else 0) | (GIRLS if people & _FEMALES else 0)


def _one_pet(pets: int) -> int:
    return pets if pets.bit_count() == 1 else EVERYBODY


def _plain(found: list[str]) -> list[str]:
    return FALSE_FRIENDS.sub("_", " ".join(found)).split()
