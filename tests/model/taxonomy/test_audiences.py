"""Audiences from attributes, categories and titles."""

import numpy as np
import pytest

from app.domain.products import Product
from app.model.taxonomy.audience import (
    BOYS,
    CATS,
    CHILDREN,
    DOGS,
    GIRLS,
    MEN,
    WOMEN,
    audience_label,
    clash,
)
from app.model.taxonomy.taxonomy import Classifier


def product(title="", *categories, brand=None, **attributes):
    return Product("", title, categories, brand=brand, attributes=attributes)


def audiences(products, parents=None):
    classifier = Classifier()
    for index, each in enumerate(products):
        classifier.set_product(index, each)
    taxonomy = classifier.taxonomy(np.array(parents or range(len(products)), np.int32))
    return [audience_label(bits) for bits in taxonomy.audiences[:-1].tolist()]


def in_a_general_shop(one):
    return audiences([one, *[product("Copper pan", "Pans")] * 9])[0]


TITLES = {
    "men": "Men's parka|Acme Men Blue Shirt|Cologne for men|Herrenuhr|herenschoenen|Veste homme|"
    "Giacca da uomo|Kurtka męska|Camisa masculina|Herrjacka|Miesten takki",
    "women": "Women’s boots|Parka (Women)|Damenjacke|Damen-Hose|Damesjas|Botas de mujer|Damesko",
    "children": "Kids' mac|Kinderschuhe|Pyjama enfant|Unisex kids hoodie|Tent for boys and girls",
    "girls": "Girls' dress|Mädchenkleid|Vestido para niña|Robe fille",
    "boys": "Boys shorts|Acme Boys Blue Shorts|Mr. Men Boys Vest|Jongensbroek|Pantalon garçon",
    "": "Iron Man figure|Baby blue scarf|Baby spinach|Hot dog buns|Cat eye sunglasses|Kinder Bueno|"
    "Little Women|Little Women paperback|Cat mug|The Old Man and the Sea|X-Men poster|Men in Black|"
    "Der Herr der Ringe|Le vieil homme et la mer|Kleid Nina|Three wise men candle|Hundefutter|"
    "Watch for men and women|Men's and women's socks|Unisex parka|Spice Girls poster|Małe pudełko",
}


@pytest.mark.parametrize(
    ("title", "audience"),
    [(title, audience) for audience, titles in TITLES.items() for title in titles.split("|")],
)
def test_titles(title, audience):
    assert in_a_general_shop(product(title)) == audience


@pytest.mark.parametrize(
    ("one", "audience"),
    [
        (product("Men's cut jeans", "Woman > Jeans"), "women"),
        (product("Men's parka", "Men > Coats", "Women > Coats"), ""),
        (product("", "Fragrance", "Men's"), "men"),
        (product("", "Men", "Shirts", "Women's luxury brands"), "men"),
        (product("", "Women > Baby dolls"), "women"),
        (product("", "Kids > Girls > Dresses", "Kids"), "girls"),
        (product("", "Kids > Boys", "Kids > Girls"), "children"),
        (product("Girls' dress", "Kids"), "girls"),
        (product("", "Barn > Skor"), "children"),
        (product("Mug", "Gifts > For men"), ""),
        (product("Men's lives", "Books"), ""),
        (product("Donna Rossi scarf", brand="Donna Rossi"), ""),
        (product("", "Men", Gender="female"), "women"),
        (product("Men's parka", gender="Unisex"), ""),
        (product("Men's parka", gender="all"), ""),
        (product("Kids' watch", gender="unisex"), "children"),
        (product("Kids' watch", "Unisex > Watches"), "children"),
        (product("", gender=("Men", "Women")), ""),
        (product("", gender="männlich", age_group="adult"), "men"),
        (product("", gender="male", age_group="toddler"), "boys"),
        (product("", gender="unisex", age_group="kids"), "children"),
        (product("", "Kids", gender="F"), "girls"),
        (product("Kids' mac", age_group="adult"), ""),
        (product("Men's parka", gender=7), "men"),
        (product("", gender="dogs"), "dogs"),
        (product("", "Grocery > Dog food"), "dogs"),
        (product("", "Grocery > Frozen food > Hot dogs"), ""),
        (product("Puppy bed", "Pets > Beds"), "dogs"),
        (product("", "Pets > Dogs & cats > Cat flaps"), "cats"),
        (product("Brush for dogs and cats", "Pets"), ""),
        (product("Cushion", "Motifs > Cats"), ""),
    ],
)
def test_attributes_then_categories_then_titles(one, audience):
    assert in_a_general_shop(one) == audience


def test_pet_words_count_in_a_pet_shop():
    titles = ["Hundefutter Rind", "Katzenstreu", "Katzenbett", "Tasse mit Katze", "Napf"]
    assert audiences(list(map(product, titles))) == ["dogs", "cats", "cats", "", ""]
    assert audiences([product("Ball", "Hund"), product("Ball", "Katze")]) == ["dogs", "cats"]


def test_a_few_titles_give_away_a_pet_shop():
    titles = ["Tablets for senior dogs", "Feline renal", "Puppy ball", *["Salmon in jelly"] * 7]
    assert audiences(list(map(product, titles)))[:4] == ["dogs", "cats", "dogs", ""]


def test_titles_do_not_count_in_a_bookshop():
    books = [product("Men's lives", "Essays"), product("", "Crime"), product("", "Poetry")]
    assert audiences(books) == ["", "", ""]


@pytest.mark.parametrize(
    ("own", "variants", "audience"),
    [
        ("", ["female", ""], "women"),
        ("", ["boys", "girls"], "children"),
        ("", ["male", "female"], "men and women"),
        ("", ["male", "unisex"], ""),
        ("male", ["female", "female"], "men"),
        ("unisex", ["female", "female"], ""),
    ],
)
def test_a_parent_with_no_audience_takes_its_variants(own, variants, audience):
    family = [product(gender=gender) for gender in (own, *variants)]
    assert audiences(family, [0, 0, 0]) == [audience] * 3


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (0, []),
        (MEN, [WOMEN, BOYS, GIRLS, CHILDREN, DOGS, CATS]),
        (GIRLS, [MEN, WOMEN, BOYS, DOGS, CATS]),
        (CHILDREN, [MEN, WOMEN, DOGS, CATS]),
        (WOMEN | DOGS, [MEN, BOYS, GIRLS, CHILDREN, CATS]),
    ],
)
def test_clashes(wanted, others):
    every = [0, MEN, WOMEN, BOYS, GIRLS, CHILDREN, DOGS, CATS]
    assert [each for each in every if clash.py_func(wanted, each)] == others
