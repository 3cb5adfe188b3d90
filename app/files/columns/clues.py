"""Clues that an unused column holds a field: the words of its header, or else its values."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from app.files.layout import words_of
from app.files.values.dates import looks_like_date
from app.files.values.numbers import as_number
from app.files.values.words import STATUSES, TRUTHS, TYPES, Vocabulary, word_key

IS_HARMLESS = re.compile(
    r"\b(address|street|city|country|region|province|zip|post(al| ?code)|phone|dob|age|gender|"
    r"segment|locale|language|ip|channel|source|referr?er|campaign|colou?r|size|material|weight|"
    r"grams|width|height|length|depth|brand|category|department|aisle|genre|fee|freight|profit|"
    r"margin|cost|coupon|discount|(sub)?total|revenue|sales|price|position|rank|row|line|index|"
    r"featured|virtual|downloadable|reordered|store|warehouse|supplier|ean|gtin|upc|isbn|barcode|"
    r"mpn|description|title|method|mode|notes?)( (id|name|code|no|number|\d+|k?g|[cm]m|lbs|in))*$|"
    r"\b(birth\w*|marital|device|browser|tax\w*|vat|unnamed|verified|helpful\w*|meta\w*|seo|"
    r"costs?|prices?|weight|wrap\w*|warranty|condition|"
    r"att?ribut\w*|min(im\w+)?|max(imum)?|reorder|discount)\b|^(id|views|reviews)$|"
    r"summary|comment|session|duration|(review|rating)s? count|(cart|sort|menu) order|"
    r"(product|item|customer|user|payment|ship\w*) (type|group)"
).search
"""Headers of facts about a person, a parcel or a product that do not change what a row means."""

Values = set[str]


class Clue(NamedTuple):
    field: str
    role: str
    """Completes "the column may ..."."""
    names: str = ""
    """A pattern for the words of a header, with a few stems of other languages."""
    fits: Callable[[Values], bool] = lambda _: False
    """Whether these values look like the field's, whatever their header."""
    settled_by: tuple[str, ...] = ()
    """The clue does not apply to a file that has one of these fields, or `field` itself."""
    reads: Callable[[Values], bool] = bool
    """Whether the field could be read from these values, so that naming the column would work."""

    def is_named_by(self, header: str) -> bool:
        return bool(self.names and re.search(rf"\b(?:{self.names})\b", words_of(header)))


def _are_words(vocabulary: Vocabulary[int] | Vocabulary[bool], values: Values) -> bool:
    return 3 * sum(map(vocabulary.knows, values)) >= len(values)


def _say_no(vocabulary: Vocabulary[bool], values: Values) -> bool:
    """Whether the values are mostly known words, one of which means no, and are not counts."""
    meanings = list(map(vocabulary.meaning, values))
    return (
        False in meanings
        and 2 * meanings.count(None) <= len(values)
        and all(as_number(value) in (None, -1, 0, 1) for value in values)
    )


def _start_with(prefix: str, values: Values) -> bool:
    return all(value.startswith(prefix) for value in values)


def _are_counts(values: Values) -> bool:
    """Whole numbers that are more than a yes or no. `0.00` is money, since it has two decimals."""
    is_whole = all(re.fullmatch(r"-?\d+([.,]0|[.,]000+)?", value) for value in values)
    return is_whole and not set(map(as_number, values)) <= {-1, 0, 1}


def _are_numbers(values: Values) -> bool:
    return 2 * sum(as_number(value) is not None for value in values) > len(values)


def _have_addresses(values: Values) -> bool:
    return any(re.search(r"\S@\S+\.\w", value) for value in values)


def _are_small(values: Values) -> bool:
    """Whether they could be stars or quantities. A column of ones is the same as none."""
    numbers = set(map(as_number, values))
    return numbers != {1} and all(n is not None and abs(n) <= 100 and n % 0.5 == 0 for n in numbers)


def _are_serial_numbers(values: Values) -> bool:
    return len(values) > 1 and all(re.fullmatch(r"[#\w/-]*\d", value) for value in values)


def are_dates(values: Values) -> bool:
    return 2 * sum(map(looks_like_date, sorted(values)[:50])) > min(len(values), 50)


def _are_few_words(values: Values) -> bool:
    """Whether `--map` could give each a meaning, which it cannot for dates or amounts."""
    return not are_dates(values) and not all(re.fullmatch(r".*\d[.,]\d+\D*", v) for v in values)


def are_names(values: Values) -> bool:
    """People's names have a space between letters, and ids seldom do."""
    return 2 * sum(bool(re.search(r"[^\W\d]\.? +[^\W\d]", v)) for v in values) > len(values)


_CUSTOMER = r"customer|cust|user|buyer|client\w*|shopper|member|account|household|kunden?"
STATUS_FIELDS = ("status", "order_status", "payment_status")
_IN_STOCK = "say which products are in stock"

OF_EVENTS = (
    Clue(
        "timestamp",
        "hold the date",
        r"\w*date|\w*time\w*|day|ts|when|\w*datum|fecha",
        are_dates,
        reads=lambda values: are_dates(values) or _are_numbers(values),
    ),
    Clue(
        "type",
        "say what each row is",
        r"\w*typ[eo]?|event|a[ck]tion|behaviou?r|feedback|interaction|activity|kind|"
        r"click\w*|view\w*|purchased|bought|liked?",
        lambda values: _are_words(TYPES, values) and {*map(word_key, values)} != {"rating"},
        reads=_are_few_words,
    ),
    Clue(
        "payment_status",
        "say which orders were paid",
        r"paid$|(statu[st]o?|stato|estado|état) .*(paiement|pago|pagamento)|(be)?zahl\w*status|"
        r"betaalstatus",
        reads=_are_few_words,
    ),
    Clue(
        "order_status",
        "say which orders count",
        r"\w*status|(order|payment) state|statu[ot]|stato|estado|état|zustand|approved|valid",
        partial(_are_words, STATUSES),
        STATUS_FIELDS,
        _are_few_words,
    ),
    Clue("payment_status", "say which orders were paid", fits=partial(_say_no, STATUSES)),
    Clue(
        "cancelled",
        "mark orders that do not count",
        r"cancel\w*|refund\w*|return(s|ed)?|chargeback|void\w*|fraud|deleted|storn\w*|annul\w*",
    ),
    Clue(
        "quantity",
        "hold quantities",
        r"quantit\w*|qty|count|menge|anzahl|cantidad|aantal",
        settled_by=("rating",),
        reads=_are_numbers,
    ),
    Clue(
        "rating",
        "hold ratings",
        r"\w*rating\w*|rated?$|stars?|score|reviews?|grade|votes?|points|overall|bewertung|sterne",
        settled_by=("type",),
        reads=_are_numbers,
    ),
    Clue("rating", "hold ratings or quantities", fits=_are_small, settled_by=("type", "quantity")),
    Clue("quantity", "hold quantities", fits=_are_small, settled_by=("rating",)),
    Clue(
        "order_id",
        "name the order",
        r"(order|invoice|basket|receipt|bill|transaction|ticket) (id|no|nr|num\w*|code|key|ref\w*)|"
        r"bestell(n\w+|ung)|commande|pedido",
        settled_by=("rating",),
    ),
    Clue("order_id", "name the order", fits=_are_serial_numbers, settled_by=("type", "rating")),
    Clue("email", "name the customer", fits=_have_addresses, settled_by=("user_id",)),
    Clue("user_id", "name the customer", rf"({_CUSTOMER}) ?(id|no|nr|num\w*|code|key|ref\w*)"),
    Clue("user_id", "name the customer", _CUSTOMER, bool, ("email",)),
    Clue("product_id", "name the product", r"(product|item|article|listing) (id|no|nr|code|key)"),
)
OF_GUESTS = Clue("email", "name a guest", fits=_have_addresses)

PARENT = Clue(
    "parent_id",
    "name a variant's parent",
    "parent",
    partial(_start_with, "id:"),
    ("parent_sku", "parent"),
)
OF_PRODUCTS = (
    Clue(
        "hidden",
        "mark products that are not sold",
        r"hid(e|den)|inactive|disabled|discontinued|deleted|archived|draft|sold out|out of stock",
    ),
    Clue(
        "visibility",
        "say which products are shown",
        r"visib\w*|sichtbar\w*",
        lambda values: not {"hidden", "notvisibleindividually"}.isdisjoint(map(word_key, values)),
    ),
    Clue(
        "stock",
        _IN_STOCK,
        r"\w*stock\w*|inventory|qty|quantit\w*|on hand|lager\w*|\w*bestand|voorraad|menge",
        lambda values: _are_counts(values) and any((as_number(v) or 0) <= 0 for v in values),
        ("available", "in_stock"),
    ),
    Clue(
        "published",
        "say which products are on sale",
        r"\w*status|a[ck]ti[vf]\w*|enabled|publi\w+|online|live|avail\w*|sale?able|disponi\w+",
        lambda values: _say_no(TRUTHS, values) or values == {"1", "2"},  # Magento's on and off.
        ("available", "status"),
        _are_few_words,
    ),
    Clue("in_stock", _IN_STOCK, fits=partial(_say_no, TRUTHS), settled_by=("available", "stock")),
    PARENT,
    Clue("variations", "list a product's variants", fits=partial(_start_with, "sku=")),
)

# These clues apply even to a harmless header, since a list needs a product's price and title.
PRICE = Clue(
    "price",
    "hold the price",
    r"^(?!.*\b(cost|compare|msrp|rrp|wholesale|purchase|supplier|shipping|total|impact|old|min|max|"
    r"special|discount\w*|ek preis|preis ek|einkauf\w*|achat)\b).*"
    r"(price|\w*preis|prix|precio|prezzo|prijs|preço|cena|pris|fiyat\w*|цена)",
    settled_by=("rating", "sale_price", "impact"),
    reads=_are_numbers,
)
TITLE = Clue(
    "title",
    "hold the title",
    r"^(product |item |post |article |artikel ?|produkt ?)?(name|title|titel|titre|titolo|título|"
    r"bezeichnung|nom|nombre|nome|naam|nazwa|název|navn|namn|название|наименование)",
)
_OF_SALE = r"(?=.*\b(sale|special|discount|promo|offer|deal|angebot|aktion|valid|gültig))"
SALE_START = Clue(
    "sale_starts",
    "say when a sale starts",
    rf"{_OF_SALE}.*\b(from|start\w*|begin\w*|von|ab|début|desde)",
    reads=are_dates,
)
SALE_END = Clue(
    "sale_ends",
    "say when a sale ends",
    rf"{_OF_SALE}.*\b(to|end\w*|until|till|expir\w+|bis|fin|hasta)",
    reads=are_dates,
)
