"""A product's audience, from its attributes, else its categories, else its title."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

from app.domain.products import PATH_SEPARATOR, AttributeValue
from app.model.taxonomy.audience import ADULTS, BOYS, CHILDREN, GIRLS, MEN, PEOPLE, PETS, WOMEN
from app.model.taxonomy.audience_words import (
    ALONE,
    FALSE_FRIENDS,
    FOR_OWNERS,
    FOR_PETS,
    PET_SUPPLIES,
    is_bare_audience,
    named_audience,
)
from app.model.taxonomy.words import (
    ANDS,
    ARTICLES,
    BRANDS,
    BREAKS,
    FORS,
    GIFTS,
    MEDIA,
    ROOTS,
    SMALL,
    listed,
    words,
)

EVERYBODY = 0xFF
"""Said to be for everybody, which unlike 0 overrides what a weaker source says."""
_MALES, _FEMALES = MEN | BOYS, WOMEN | GIRLS
_VALUES = ALONE | dict.fromkeys(listed("m mann mannlich maschile mezczyzna mies"), MEN)
_VALUES |= dict.fromkeys(listed("f w frau weiblich feminin femminile vrouw kvinna nainen"), WOMEN)
_VALUES |= dict.fromkeys(listed("youth teen teens"), CHILDREN)
_VALUES |= dict.fromkeys(listed("all alle both everybody everyone tous todos tutti"), ADULTS)
_VALUES |= dict.fromkeys(listed("h masculin maschio uomini mannelijk"), MEN)
_VALUES |= dict.fromkeys(listed("dama damas donne femmina vrouwelijk zenska zenski kobiece"), WOMEN)
_VALUES |= dict.fromkeys(listed("junge chico chicos bimbo jongen chlopiec chlopcy"), BOYS)
_VALUES |= dict.fromkeys(listed("chica chicas bambine bimba ragazze meisje dziewczynka"), GIRLS)
_VALUES |= dict.fromkeys(listed("mixto homme-femme uniwersalne"), ADULTS)
_VALUES |= dict.fromkeys(
    listed("""kleinkind kleinkinder saugling neugeborene jugendliche nourrisson nouveau-ne ado
        nacido ragazzi peuter dziecko niemowleta mlodziez"""),
    CHILDREN,
)
_ADULT = ("adult", "erwachsen", "volwassen", "dorosl", "vuxen", "voksen", "aikui")
_BEFORE_NOUN = listed("men women ladies boys girls")
_NOUN_LAST = listed("""homme femme hombre mujer uomo donna homem mulher senhora herr herre dame
    garcon fille enfant bebe bambino bambina menino menina madchen jungen kinder""")
"""These stand bare beside a noun, as in "Veste homme"."""


class Shelf(NamedTuple):
    """What a product's categories say."""

    people: int
    pets: int
    is_for_pets: bool
    leads_with_pet: bool
    """A category such as "Cats" is for them in a pet shop, and about them in a gift shop."""
    has_stories: bool
    """The titles of books and films are not about their buyers."""


class Reading(NamedTuple):
    """A product's audience in each sort of shop, which only the whole catalogue can tell."""

    usual: int
    among_pet_supplies: int
    among_stories: int
    suggests_pet_shop: bool


def read_shelf(categories: tuple[str, ...]) -> Shelf:
    paths = [[_plain(words(level)) for level in path.split(PATH_SEPARATOR)] for path in categories]
    found = [word for path in paths for level in path for word in level]
    audience = _narrowest({_of_path(path) for path in paths})
    people, pets = audience & PEOPLE, audience & PETS
    text, has_stories = " ".join(found), not MEDIA.isdisjoint(found)
    tops = [next((level for level in path if not ROOTS.issuperset(level)), []) for path in paths]
    is_led = any(_union(top) & PETS and all(map(is_bare_audience, top)) for top in tops)
    is_for_pets = bool(FOR_PETS.search(text) or (pets and PET_SUPPLIES.search(text)))
    if has_stories:
        return Shelf(people & CHILDREN, 0, False, False, True)
    return Shelf(people, pets, is_for_pets, is_led, False)


def read_audience(
    attributes: Mapping[str, AttributeValue], shelf: Shelf, title: list[str]
) -> Reading:
    is_telling = not shelf.has_stories and any(named_audience(word)[0] for word in title)
    titled = _narrowest(set(_in_title(_plain(title)))) if is_telling else 0
    gender, ages = (
        words(str(attributes[name])) if name in attributes else []
        for name in ("gender", "age_group")
    )
    given = _union(gender, _VALUES)
    if given & PETS:
        pet = _one_pet(given & PETS)
        return Reading(pet, pet, pet, True)
    people = _people(given, ages, shelf.people, titled & PEOPLE)
    untitled = _people(given, ages, shelf.people, 0) if titled else people
    pets = shelf.pets if shelf.pets.bit_count() == 1 else titled & PETS or shelf.pets
    if given or not pets or FOR_OWNERS.search(text := " ".join(title)):
        return Reading(people, people, untitled, shelf.is_for_pets)
    is_supply = shelf.is_for_pets or shelf.leads_with_pet or bool(PET_SUPPLIES.search(text))
    pet = _one_pet(pets)
    return Reading(pet if shelf.is_for_pets else people, shelf.people or pet, untitled, is_supply)


def _of_path(path: list[list[str]]) -> int:
    """The deepest level decides, as in "Kids > Girls" and "Dogs & cats > Cat food"."""
    found = 0
    for level in path:
        if not GIFTS.isdisjoint(level):
            return found  # A mug under "Gifts > For men" is still anybody's mug.
        if not BRANDS.isdisjoint(level) and len(path) == 1:
            return 0  # "Women's designers" also make men's shirts.
        named = _union(level, ALONE if len(level) == 1 else {})
        if named & PETS or (named and not found & PETS):
            found = _as_children(named) or named if found == CHILDREN else named
    return found


def _people(gender: int, ages: list[str], shelved: int, titled: int) -> int:
    """Sex and age each come from the first source that tells them."""
    aged = _union(ages, _VALUES)
    is_adult = any(word.startswith(_ADULT) for word in ages)
    if aged & CHILDREN:
        return EVERYBODY if is_adult else _as_children(gender or shelved or titled) or aged
    if gender & ADULTS == ADULTS:
        titled &= CHILDREN  # "Unisex" tells the sex, and not the age.
    elif titled & ADULTS == ADULTS:
        titled = titled & CHILDREN or titled  # "Unisex kids' hoodie"
    if shelved == ADULTS and titled & CHILDREN:
        shelved = CHILDREN
    found = _as_children(titled) or CHILDREN if shelved == CHILDREN else shelved or titled
    if gender:
        found = _as_children(gender) if found and not found & ADULTS and not ages else gender
    elif aged or is_adult:
        found = aged or found & ADULTS
    return EVERYBODY if found & ADULTS == ADULTS else found


def _in_title(title: list[str]) -> Iterator[int]:
    """The audiences whose words stand where they name the buyer, and not a motif."""
    padded, is_listing = ["|", *title, "|"], False
    for before, word, after in zip(padded, title, padded[2:], strict=False):
        audience, is_sure = named_audience(word)
        opens, describes = before in BREAKS, after not in SMALL
        if audience and (
            is_sure
            or is_listing  # "for men and women"
            or before in FORS
            or (opens and after in BREAKS and len(title) > 1)  # "Parka (women)"
            or (after in ANDS and _union(title) != audience)  # "men and women's"
            or (word in _BEFORE_NOUN and before not in ARTICLES and describes)
            or (word in _NOUN_LAST and before not in ARTICLES and after not in ANDS | ARTICLES)
        ):
            yield audience
            is_listing = True
        elif word not in ANDS and word not in BREAKS:
            is_listing = False


def _union(found: list[str], also: Mapping[str, int] | None = None) -> int:
    return _narrowest({(also or {}).get(word) or named_audience(word)[0] for word in found})


def _narrowest(audiences: set[int]) -> int:
    """Their union, except that "Baby girls" or "Kids" with "Girls" is not for all children."""
    return reduce(or_, audiences - {CHILDREN} if audiences & {BOYS, GIRLS} else audiences, 0)


def _as_children(people: int) -> int:
    return (BOYS if people & _MALES else 0) | (GIRLS if people & _FEMALES else 0)


def _one_pet(pets: int) -> int:
    return pets if pets.bit_count() == 1 else EVERYBODY


def _plain(found: list[str]) -> list[str]:
    return FALSE_FRIENDS.sub("_", " ".join(found)).split()
