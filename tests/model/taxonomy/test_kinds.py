"""Kinds from categories, attributes and titles."""

import numpy as np
import pytest

from app.domain.products import Product
from app.model.history import NONE
from app.model.taxonomy.taxonomy import Classifier

GOODS = ["Mugs", "Plates", "Towels", "Candles", "Lamps", "Rugs"]
MOTIFS = ["Skull", "Daisy", "Harbour", "Fox", "Tartan", "Comet"]


def filed(*categories, count=1, **fields):
    return [Product("", categories=categories, **fields)] * count


def titled(titles):
    return [Product("", title) for title in titles]


def shelves(names=GOODS):
    return [product for name in names for product in filed(name, count=10)]


def large(nouns):
    """Three categories of 600 products, whose titles end with these nouns in turn."""
    return [Product("", nouns[n * len(nouns) // 1800], (GOODS[n // 600],)) for n in range(1800)]


def classify(products):
    classifier = Classifier()
    for index, product in enumerate(products):
        classifier.set_product(index, product)
    return classifier.taxonomy(np.arange(len(products), dtype=np.int32))


def names(taxonomy):
    return [None if kind == NONE else taxonomy.kind_names[kind] for kind in taxonomy.kinds[:-1]]


def kinds(products):
    return names(classify(products))


@pytest.mark.parametrize(
    ("categories", "kind"),
    [
        (["Kitchen > Pans > Woks"], "Kitchen > Pans > Woks"),
        (["Kitchen", "Kitchen > Pans", "Pans"], "Kitchen > Pans"),
        (["Default Category", "Default Category > Gear > Bags"], "Gear > Bags"),
        (["Accueil", "Accueil > Mugs", "Soldes", "Nouveautés"], "Mugs"),
        (["Mugs", "Sale", "New in", "Best Sellers", "Gifts under £20", "Staff picks"], "Mugs"),
        (["Mugs", "Collections > Seaside > Gulls", "Summer 2026", "Blue"], "Mugs"),
        (["Tables", "Shop by room > Kitchen"], "Tables"),
        (["Shoes", "Brands > Fernwick"], "Shoes"),
        (["Sale > Women > Shoes"], "Shoes"),
        (["Women", "Shoes"], "Shoes"),
        (["Kids > Baby girls > Shoes > Boots"], "Shoes > Boots"),
        (["Dogs > Food"], "Dogs > Food"),
        (["Jeans", "Petite", "Big & Tall", "F", "XL", "Casual", "Free shipping"], "Jeans"),
        (["Vitamins > C"], "Vitamins > C"),
        (["Cotton"], "Cotton"),
        (["Shipping boxes"], "Shipping boxes"),
        (["Women", "Men", "Shoes"], "Shoes"),
        (["Damenjacken"], "Damenjacken"),
        (["Summer dresses"], "Summer dresses"),
        (["Guitars > Picks"], "Guitars > Picks"),
        (["Tea > Black"], "Tea > Black"),
        (["Sale e spezie"], "Sale e spezie"),
        (["Category 7"], "Category 7"),
        (["Pies"], "Pies"),
        (["茶"], "茶"),
        (["Uncategorized"], None),
        (["Herren", "Herren > Sale"], None),
        (["Children's"], None),
        (["Marken > Fernwick"], None),
        ([], None),
    ],
)
def test_the_words_of_categories(categories, kind):
    assert kinds(filed(*categories)) == [kind]


def test_a_brand_is_no_kind_even_for_its_products_that_name_no_brand():
    products = filed("Fernwick", "Pans", brand="fernwick", count=2) + filed("Fernwick", "Woks")
    assert kinds(products) == ["Pans", "Pans", "Woks"]


def test_one_mistaken_brand_does_not_undo_a_category():
    assert set(kinds(filed("Mugs", brand="Mugs") + filed("Mugs", count=9))) == {"Mugs"}


@pytest.mark.parametrize("across", ["Anna loves", "Ranges > Seaside > Gulls"])
@pytest.mark.parametrize("root", ["", "House > "])
def test_a_category_that_cuts_across_others_is_no_kind(root, across):
    goods = [root + name for name in GOODS]
    picked = [product for name in goods for product in filed(name, across, count=2)]
    assert set(kinds(picked + shelves(goods))) == set(goods)


def test_shoes_are_one_kind_whoever_wears_them():
    products = filed("Men > Shoes") + filed("Unisex > SHOES") + filed("Girls", "Shoes")
    assert len(set(kinds(products))) == 1


def test_a_label_that_only_comes_with_another_cuts_across_too():
    picked = [product for name in GOODS for product in filed(name, "Anna loves", count=2)]
    picked += [product for name in GOODS for product in filed(name, "Anna loves", "Fernwick")]
    picked += [product for name in GOODS for product in filed(name, "Tom loves", "Ashby")]
    picked += [product for name in GOODS[:3] for product in filed(name, "Tom loves", count=3)]
    assert set(kinds(picked + shelves())) == set(GOODS)


def test_titles_tell_the_kind_where_labels_are_a_heap_of_tags():
    products = [
        Product("", f"{motif} {noun}", (f"batch {n}", f"shoot {noun}", f"mood {motif}", "visible"))
        for n in range(5)
        for motif in MOTIFS
        for noun in ("skirt", "coat")
    ]
    assert kinds(products) == ["skirt", "coat"] * 30


def test_a_hyphen_splits_no_kind():
    titles = [f"{motif} {noun}" for noun in ("T-shirt", "Tshirts") for motif in MOTIFS]
    assert set(kinds(titled(titles))) == {"tshirt"}


def test_a_tree_that_never_stands_alone_gives_way():
    products = filed("Mugs", "Worlds > Sea > Gulls") + shelves()
    assert kinds(products)[0] == "Mugs"


def test_strays_in_a_second_tree_do_not_make_it_the_first():
    goods = [f"House > Shelf {number}" for number in range(30)]
    themes = [f"Worlds > {motif}" for motif in MOTIFS]
    products = [product for name in goods for theme in themes for product in filed(name, theme)]
    strays = [product for theme in themes for product in filed(theme)]
    assert set(kinds(products + strays)[: len(products)]) == set(goods)


def test_flat_labels_are_the_levels_of_a_path_in_any_order():
    products = filed("Brushes", "Hair") + filed("Hair", "Brushes") + filed("Nails", "Brushes")
    assert kinds(products) == ["Brushes | Hair", "Brushes | Hair", "Brushes | Nails"]


def test_a_small_category_below_a_full_one_is_its_own_kind():
    products = filed("Face", "Cleansers", "Bars") + filed("Face", "Cleansers", count=20)
    assert kinds(products)[:2] == ["Bars | Cleansers | Face", "Cleansers | Face"]


@pytest.mark.parametrize(("with_parent", "without"), [(8, 2), (2, 8)])
def test_a_parent_that_only_some_products_have_splits_no_kind(with_parent, without):
    hoodies = filed("Clothing", "Hoodies", count=with_parent) + filed("Hoodies", count=without)
    assert len(set(kinds(hoodies + filed("Clothing", "Shirts", count=20))[:10])) == 1


def test_a_product_in_two_kinds_takes_the_smaller():
    assert kinds(filed("Mugs", "Jugs") + filed("Jugs", count=3) + shelves())[0] == "Jugs"


def test_the_attribute_overrides_categories():
    products = filed("Mugs", attributes={"Kind": "Sale"}) + filed(attributes={"KIND": "mugs"})
    assert kinds(products + filed("Mugs")) == ["Sale", "Mugs", "Mugs"]


def test_the_attribute_joins_a_category_that_names_an_audience():
    products = filed(attributes={"kind": "men > hats"}) + filed(attributes={"kind": "Baby"})
    assert kinds(products + filed("Men > Hats")) == ["Hats", "Baby", "Hats"]


def test_names_do_not_depend_on_order_or_on_unsold_products():
    products = filed("MUGS") + filed("Hair", "Combs") + shelves()
    assert kinds(products[::-1])[::-1] == kinds(products)
    assert kinds(products[:3]) == kinds(products)[:3]


def test_titles_give_the_last_noun_and_not_the_motif():
    titles = [f"{motif} {noun} with stars, red" for noun in ("Cups", "plate") for motif in MOTIFS]
    taxonomy = classify(titled([*titles, "Skull umbrella"]))
    assert names(taxonomy) == ["cup"] * 6 + ["plate"] * 6 + [None]
    assert taxonomy.is_guessed[:-1].tolist() == [True] * 12 + [False]


def test_french_titles_give_the_first_noun():
    titles = [f"{noun} {motif} de Provence" for noun in ("Tasse", "Nappe") for motif in MOTIFS]
    assert kinds(titled(titles)) == ["tasse"] * 6 + ["nappe"] * 6


def test_a_few_titles_that_end_alike_by_chance_give_no_kind():
    titles = [f"{motif} story" for motif in MOTIFS[:4]] + [f"The {'z' * n}" for n in range(3, 23)]
    assert set(kinds(titled(titles))) == {None}


def test_an_unfiled_product_joins_the_category_of_its_noun():
    mugs = [Product("", f"{motif} mug", ("Kitchen > Cups",)) for motif in MOTIFS]
    taxonomy = classify([Product("", "Otter mug", ("Sale",)), *mugs])
    assert set(names(taxonomy)) == {"Kitchen > Cups"}
    assert taxonomy.is_guessed[:-1].tolist() == [True] + [False] * 6


@pytest.mark.parametrize(
    ("products", "is_narrow"),
    [
        (shelves(), True),
        (shelves([*GOODS, "Books", "Wine"]), True),
        (shelves(GOODS[:2]), False),
        (shelves() * 40, False),
        (large(["mug", "plate", "towel"]), True),
        (large(["poster"]), False),
        (large([motif + name for name in GOODS for motif in MOTIFS]), False),
        (shelves([f"Shelf {n}" for n in range(80)]) + filed("Cases", count=700), True),
        (shelves(["Green tea", "Black tea", "Oolong", "Rooibos", "Pots"]), False),
        (shelves() + filed(count=200), True),
        (shelves(["Crime", "Fantasy", "Poetry", "Travel", "Cookery", "Art"]), False),
        (shelves([f"Wein > {name}" for name in MOTIFS]), False),
        (shelves(["France", "Italy", "Spain", "Chile", "Georgia"]), False),
        (shelves(["DK", "Aran", "4 ply", "Chunky", "Lace"]), False),
        ([p for name in MOTIFS for p in filed(name, attributes={"ISBN": "1"})], False),
        ([p for a in MOTIFS for b in MOTIFS for p in filed(*{a, b})], False),
        (filed(count=200), True),
    ],
)
def test_which_shops_have_narrow_kinds(products, is_narrow):
    assert classify(products).has_broad_kinds is not is_narrow


def test_gaps_variants_changes_and_deletions():
    classifier = Classifier()
    for index, category in [(4, "Sizes"), (2, "Jugs"), (0, "Rugs"), (2, "Mugs"), (9, "Lamps")]:
        classifier.set_product(index, *filed(category))
    classifier.set_product(0, *filed("Rugs", deleted=True))
    taxonomy = classifier.taxonomy(np.array([0, 1, 2, 3, 2], np.int32))
    assert names(taxonomy) == [None, None, "Mugs", None, "Mugs"]
    assert taxonomy.kind_names == ["Mugs"]
    assert taxonomy.kinds.dtype == np.int32
    assert names(classifier.taxonomy(np.arange(40, dtype=np.int32)))[9:] == ["Lamps"] + [None] * 30
