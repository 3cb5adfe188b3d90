"""`size:` for a product that has no size, beside prices, in lists and in rules."""

import random

import pytest

SIZES = [None, None, "", [], "M", "L", ["M", "S"]]


def passes(size, price, filters):
    sizes = {f"size:{each}" for each in size or [""]}
    return (
        bool(sizes & {*filters.get("attribute", sizes)})
        and not sizes & {*filters.get("exclude_attribute", ())}
        and filters.get("min_price", 0) <= price <= filters.get("max_price", 9)
    )


@pytest.mark.parametrize("seed", range(2))
def test_one_available_variant_must_pass_with_its_own_or_its_parents_size(api, seed):
    chance, products, offers = random.Random(seed), [], {}

    def add(product_id, **more):
        size, price = chance.choice(SIZES), chance.randint(1, 9)
        products.append({"product_id": product_id, "price": price, "attributes": {"size": size}})
        products[-1] |= more
        return size, price

    for parent in map(str, range(1, 40)):
        size, price = add(parent)
        stocks = [chance.random() < 0.7 for _ in range(chance.randrange(4))]
        offers[parent] = [] if stocks else [(size, price)]
        for n, available in enumerate(stocks):
            own_size, own_price = add(f"{parent}-{n}", parent_id=parent, available=available)
            offers[parent] += [(own_size or size, own_price)] * available
    api.post("products", products)
    listed = {parent for parent in offers if offers[parent]}

    for _ in range(60):
        wanted = ["size:", *chance.sample(["size:M", "size:L"], chance.randint(0, 2))]
        filters = chance.choice(
            [
                {"attribute": wanted},
                {"exclude_attribute": wanted},
                {"attribute": wanted, "exclude_attribute": ["size:S"]},
            ]
        )
        filters |= chance.choice([{}, {"max_price": 4}, {"min_price": 3, "max_price": 6}])
        prices = {
            parent: [price for size, price in offers[parent] if passes(size, price, filters)]
            for parent in listed
        }
        cheapest = {parent: min(each) for parent, each in prices.items() if each}
        found = api.products("popular", k=50, details=True, **filters)
        assert {each["product_id"]: each["price"] for each in found} == cheapest
        api.ok("PUT", "rules", {"action": "block", "products": filters, "placements": "r"}, id="r")
        assert set(api.ids("popular", k=50, placement="r")) == listed - cheapest.keys()
