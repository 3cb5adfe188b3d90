"""A generated fashion shop whose customers tempt the lists to break every rule of variety.

An id such as `men-shirt-1-red` says whom the product is for, what it is, its style and its colour.
"""

import random
import time
from itertools import product as combinations

from tests.api.harness import DAY, event

DEPARTMENTS = ["men", "women", "kids"]
GOES_WITH = {"shirt": "jean", "jacket": "boot", "sock": "trainer"}
GOES_WITH |= {second: first for first, second in GOES_WITH.items()}
STYLES, COLOURS = "01", ["red", "blue", "green", "black"]
SIZES = "SM"
"""Each shirt has a variant in these, and it is the variants that sell."""


def _ids(departments, sorts):
    return ["-".join(parts) for parts in combinations(departments, sorts, STYLES, COLOURS)]


CLOTHES = _ids(DEPARTMENTS, GOES_WITH)
EXTRAS = _ids(["all"], ["bag", "belt", "watch"])
"""They are for everybody."""
UMBRELLAS = _ids(["all"], ["umbrella"])
"""They have no category, and only the last word of their titles in common."""
UNIFORMS = {f"men-uniform-{n % 2}-{sort}": sort for n, sort in enumerate(["sock", "boot", "jean"])}
"""Only an attribute makes them a kind. Each is filed, named and compared as another sort."""
PRODUCTS = [*CLOTHES, *EXTRAS, *UMBRELLAS, *UNIFORMS]
PAGES = [*UNIFORMS, *CLOTHES[::5]]
"""Some of every kind that has an audience."""
REGULARS = [f"user{n}" for n in range(20)]
HABIT = ["women-boot-0-red", "all-watch-1-green"]
"""One customer has ordered these together many times, and nobody else ever has."""


def kind(product_id):
    return "-".join(product_id.split("-")[:2])


def audience(product_id):
    return product_id.split("-")[0]


def of_kind(name):
    return [each for each in PRODUCTS if kind(each) == name]


def category(product_id):
    department, sort = product_id.title().split("-")[:2]
    if (department, sort) == ("Women", "Shirt"):  # Only their audience keeps these from men's.
        sort = "Blouse"
    return f"{'Accessories' if department == 'All' else department} > {sort}s"


def entry(product_id):
    """All its fields. Offers, brands and a theme cut across the real categories."""
    rng = random.Random(product_id)
    _, sort, style, colour = product_id.split("-")
    brand = ["Fernwick", "Oakhart"][int(style)]
    others = [name for name in ("Sale", "Gifts under 20", "Riviera") if rng.random() < 0.15]
    found = {
        "product_id": product_id,
        "title": f"{['Classic', 'Urban'][int(style)]} {colour} {sort}",
        "categories": [*others, category(product_id), f"Brands > {brand}"],
        "brand": brand,
        "price": rng.randint(10, 99),
        "available": True,
        "boost": 1,
        "attributes": None,
    }
    if sort == "uniform":
        found |= entry(f"men-{colour}-{style}-red") | {"product_id": product_id}
        found |= {"categories": [category(f"men-{colour}")], "attributes": {"kind": "Uniforms"}}
    if sort == "umbrella":
        name = "".join(rng.choices("bcdfghklmnprstvz", k=8))
        found |= {"title": f"{name} umbrella", "categories": [], "brand": None}
    return found


def catalogue():
    shirts = [each for each in CLOTHES if "shirt" in each]
    return [*map(entry, PRODUCTS)] + [
        {"product_id": f"{shirt}-{size}", "parent_id": shirt, "attributes": {"size": size}}
        for shirt, size in combinations(shirts, SIZES)
    ]


def events():
    rng, now, found = random.Random(0), int(time.time()), []

    def like(product_id, department=None, sort=None):
        """The colours of the same style, in another department or of another sort."""
        own_department, own_sort, style, _ = product_id.split("-")
        start = f"{department or own_department}-{sort or own_sort}-{style}"
        return [f"{start}-{colour}" for colour in rng.sample(COLOURS, len(COLOURS))]

    def order(user, products, at):
        line = {"order_id": f"order{len(found)}", "timestamp": at}
        for each in dict.fromkeys(products):
            size = f"-{rng.choice(SIZES)}" if "shirt" in each else ""
            found.append(event(user, each + size, **line))

    def moment():
        return now - rng.randrange(DAY, 120 * DAY)

    for _ in range(1_300):
        first, draw = rng.choice(CLOTHES), rng.random()
        if draw < 0.25:  # One style in several colours
            rest = like(first)[:3]
        elif draw < 0.6:  # An outfit, with a choice of the other half
            rest = like(first, sort=GOES_WITH[first.split("-")[1]])[:3]
        elif draw < 0.85:  # The same for all the family
            rest = [first.replace(audience(first), each, 1) for each in DEPARTMENTS]
        elif draw < 0.93:
            first, *rest = rng.sample(UMBRELLAS, 3)
        else:
            rest = [rng.choice([each for each in EXTRAS if each not in HABIT])]
        order(f"user{rng.randrange(600)}", [first, *rest], moment())
    for _ in range(12):
        order("creature-of-habit", HABIT, moment())
    for visitor in range(700):
        first, draw, start = rng.choice(CLOTHES), rng.random(), moment()
        sort = first.split("-")[1]
        if draw < 0.3:  # Strays into the other departments
            pages = [first.replace(audience(first), each, 1) for each in DEPARTMENTS]
        elif draw < 0.7:  # Looks at the other half of the outfit
            pages = like(first, sort=GOES_WITH[sort])[:3]
        else:  # Compares it with another sort, which sometimes sells with it
            pages = like(first, sort="jacket" if sort == "shirt" else "shirt")[:3]
        if visitor % 8 == 0:
            first = rng.choice([*UNIFORMS])
            pages = like(first, sort=UNIFORMS[first])[:3]
        pages = list(dict.fromkeys([first, *pages]))
        for n, page in enumerate(pages):
            found.append(event(f"visitor{visitor}", page, "view", timestamp=start + 30 * n))
        if rng.random() < 0.5:
            chosen = rng.choice(pages)
            if rng.random() < 0.5:
                found.append(event(f"visitor{visitor}", chosen, "cart", timestamp=start + 300))
            order(f"visitor{visitor}", [chosen], start + 600)
    return found
