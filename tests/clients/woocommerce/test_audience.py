"""Whom a product is for, from its attributes and from the plugins for product feeds."""

FACEBOOK = "_wc_facebook_enhanced_catalog_attributes"


def attributes(service, product_id):
    return service.client.get(f"/v1/products/{product_id}").json().get("attributes", {})


def test_each_feed_plugins_fields_arrive_and_go_when_they_are_emptied(shop, service):
    feeds = [
        {"_wc_gla_gender": "female", "_wc_gla_ageGroup": "kids"},
        {"fb_gender": "female", "fb_age_group": "kids"},
        {f"{FACEBOOK}_gender": "female", f"{FACEBOOK}_age_group": "kids"},
        {"woo_feed_gender": "female", "woo_feed_age_group": "kids"},
        {"_woosea_gender": "female", "_woosea_age_group": "kids"},
        {"_woocommerce_gpf_data": {"gender": "female", "age_group": "kids", "size": "M"}},
        {"_wc_gla_gender": "female", "fb_gender": "unisex", "fb_age_group": "kids"},
    ]
    products = [{"id": id, "price": 5} | meta for id, meta in enumerate(feeds, 10)]
    shop.add_products(*products)
    shop.connect(service)
    for product in products:
        assert attributes(service, product["id"]) == {"gender": ["female"], "age_group": ["kids"]}

    odd = {"_wc_gla_gender": " ", "_woocommerce_gpf_data": {"gender": ["male"]}, "fb_gender": [1]}
    shop.add_products({"id": 10, "price": 5} | odd)
    shop.send()
    assert attributes(service, 10) == {}


def test_a_variable_product_is_for_everyone_whom_its_variations_are_for(shop, service):
    variation = {"price": 5, "parent_id": 10, "choices": {}, "woo_feed_age_group_var": "adult"}
    shop.add_products(
        {"id": 10, "price": 5, "type": "variable", "children": [11, 12]},
        variation | {"id": 11, "_wc_gla_gender": "male"},
        variation | {"id": 12, "_wc_gla_gender": "female", "choices": {"sexe": "Femme"}},
    )
    shop.connect(service)

    assert attributes(service, 10) == {"gender": ["male", "female"], "age_group": ["adult"]}
    assert attributes(service, 11) == {"gender": ["male"], "age_group": ["adult"]}
    hers = {"Sexe": "Femme", "gender": ["female"], "age_group": ["adult"]}
    assert attributes(service, 12) == hers


def test_a_variation_that_overrides_its_product_in_ctx_feed_widens_the_audience(shop, service):
    shop.add_products(
        {"id": 10, "price": 5, "type": "variable", "children": [11], "woo_feed_gender": "female"},
        {"id": 11, "price": 5, "parent_id": 10, "choices": {}, "woo_feed_gender_var": "male"},
    )
    shop.connect(service)

    assert attributes(service, 10) == {"gender": ["female", "male"]}
    assert attributes(service, 11) == {"gender": ["male"]}


def test_the_values_that_facebook_joins_arrive_apart(shop, service):
    shop.add_products({"id": 10, "price": 5, "fb_age_group": "kids | adult"})
    shop.connect(service)

    assert attributes(service, 10) == {"age_group": ["kids", "adult"]}


def test_a_feed_changes_no_value_that_a_filter_may_name(shop, service):
    own = [{"name": "Gender", "options": ["Men"]}, {"name": "Age group", "options": ["18+"]}]
    meta = {"_wc_gla_gender": "male", "_wc_gla_ageGroup": "adult"}
    shop.add_products({"id": 10, "price": 5, "attributes": own} | meta)
    shop.connect(service)

    expected = {"Gender": ["Men"], "Age group": ["18+"], "age_group": ["adult"]}
    assert attributes(service, 10) == expected


def test_a_variations_feed_does_not_hide_the_gender_that_it_inherits(shop, service):
    own = [{"name": "Gender", "options": ["Men"]}]
    meta = {"_wc_gla_gender": "male", "_wc_gla_ageGroup": "adult"}
    shop.add_products(
        {"id": 10, "price": 5, "type": "variable", "children": [11], "attributes": own},
        {"id": 11, "price": 5, "parent_id": 10, "choices": {}} | meta,
    )
    shop.connect(service)

    assert attributes(service, 10) == {"Gender": ["Men"], "age_group": ["adult"]}
    assert attributes(service, 11) == {"age_group": ["adult"]}
