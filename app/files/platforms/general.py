"""The headers of a file that comes from no known platform."""

from itertools import product

from app.files.layout import Layout
from app.files.products.layout import CatalogueLayout

_PRODUCT_IDS = (
    "product_id, id_product, product handle, item_id, virtuemart_product_id, listing_id, "
    "article_id, movie_id"
)
_PRODUCT_CODES = "asin, stock code, product code, item code, product, item"
_SALES = (
    "sale, sale price, sale price dates, date sale price, date on sale, special, special price, "
    "discount, offer, promo, promotion"
)


def _of_sales(*ends: str) -> str:
    """`Sale Price Dates To`, `special_to_date`, `sale_ends_at` and their like."""
    parts = product(_SALES.split(", "), ends, ("", "date", "at"))
    return ", ".join(map(" ".join, parts))


EVENTS = Layout(
    name="events",
    headers={
        "user_id": "user_id, customer_id, id_customer, id_user, client_id, customer number, "
        "customer no, customer user id, shopper_id, buyer_id, reviewer_id, member_id, "
        "visitor_id, virtuemart_user_id, uid, user, customer, buyer",
        "email": "email, customer email, billing email, email (billing), email address, "
        "user email, buyer email, reviewer email",
        "visitor_id": "visitor_id",
        "product_id": f"{_PRODUCT_IDS}, {_PRODUCT_CODES}",
        "sku": "sku, product sku, item sku, variant sku, product number, article number",
        "title": "product name, product title, item name, item title",
        "type": "type, event type, event, action, feedback type, interaction type, "
        "behavior type, behaviour type, event name",
        "rating": "rating, stars, star rating, review rating, rating value, review score, score, "
        "grade, vote",
        "quantity": "quantity, qty, qty ordered, quantity ordered, product quantity, "
        "item quantity, units",
        "price": "price, unit price, item price, product price, item cost, "
        "product unit price, line item price, price each, price per unit",
        "currency": "currency, currency code, order currency",
        "timestamp": "timestamp, datetime, ordered at, order date, order date time, "
        "purchase date, purchased at, invoice date, transaction date, sale date, review date, "
        "event time, event date, created at, created on, date created, date added, date add, "
        "created, date, order time, time",
        "clock": "order time, time",
        "order_id": "order_id, id_order, virtuemart_order_id, order number, order no, "
        "increment_id, invoice no, invoice number, invoice id, transaction_id, basket_id, "
        "invoice, order",
        "event_id": "event_id",
        "recommendation_id": "recommendation_id",
        "repeat": "repeat",
        "status": "status",
        "order_status": "order status",
        "payment_status": "financial status, payment status",
        "cancelled": "cancelled at, canceled at, cancelled, canceled, is cancelled, is canceled",
    },
)

PRODUCTS = CatalogueLayout(
    name="products",
    has_variant_rows=True,
    headers={
        "product_id": f"{_PRODUCT_IDS}, id, handle_id, product internal id, {_PRODUCT_CODES}, "
        "handle",
        "title": "title, name, product name, product title, item name, post title",
        "description": "description, product description, long description, post content, "
        "plain description",
        "summary": "short description, summary, excerpt, post excerpt",
        "categories": "categories, category, product category, product categories, "
        "category path, category name, category names, collection, collections, "
        "category slugs, genres",
        "tags": "tags, tag, product tags, keywords, search keywords",
        "brand": "brand, brands, brand name, manufacturer, manufacturer name, vendor",
        "sale_price": "sale price, special price, discounted price, offer price, promo price",
        "price": "price, unit price, product price, regular price, price (tax incl.), price gross, "
        "selling price, base price",
        "on_sale": "on sale",
        "discount": "discount value",
        "discount_mode": "discount mode",
        "sale_starts": _of_sales("starts", "start", "from"),
        "sale_ends": _of_sales("ends", "end", "to", "until"),
        "surcharge": "surcharge",
        "url": "url, permalink, product url, link, product link",
        "image_url": "image_url, image, image link, image src, images, image urls, featured image, "
        "main image, product image, product image url, hosted image urls, image 1, thumbnail",
        "variant_image": "variant image, variant image url",
        "sku": "sku, product sku, product code/sku, variant sku, reference, product number, "
        "article number",
        "parent_id": "parent_id, parent, parent product id, item group id, post parent",
        "parent_sku": "parent sku",
        "row_type": "field type, row type, item type, item",
        "variant_name": "variant name, variation name, options",
        "created_at": "created_at, date created, date added, date add",
        "available": "available, is available, availability",
        "published": "published, active, is active, enabled, visible, is visible, product visible",
        "status": "status, product status, post status",
        "visibility": "visibility, catalog visibility",
        "hidden": "hidden, is hidden, disabled, discontinued, deleted, is deleted",
        "in_stock": "in stock, is in stock, stock status",
        "stock": "salable quantity, stock, stock quantity, stock qty, stock level, current stock, "
        "current stock level, quantity in stock, units in stock, inventory, inventory quantity, "
        "quantity, qty",
        "tracker": "track inventory, inventory tracking, track stock, manage stock",
        "oversell": "allow backorders, backorders",
        "boost": "boost",
    },
)
