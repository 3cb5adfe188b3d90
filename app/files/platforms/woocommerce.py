"""WooCommerce's product export, and the orders of the Advanced Order Export plugin."""

import html
import re
from collections.abc import Iterator

from app.domain.errors import Invalid
from app.files.layout import Layout, Places, keys_of
from app.files.platforms.general import PRODUCTS
from app.files.products.entries import Entry, cheapest, read_entry
from app.files.products.layout import CatalogueLayout
from app.files.products.sheet import ProductRow, ProductSheet
from app.files.readers.table import FileTable, header_key
from app.files.values.cells import NULLS, split

# WooCommerce translates its headers, but not its values. After English come German, French,
# Spanish, Italian, Dutch, Polish, Portuguese, Swedish, Danish, Turkish and Russian.
_HEADERS = {
    "product_id": "ID, Kimlik",
    "kind": "Type, Typ, Tipo, Tür, Тип",
    "sku": "SKU, Artikelnummer, UGS, COD, REF, Varenummer, Stok kodu (SKU), Артикул",
    "title": "Name, Nom, Nombre, Nome, Naam, Nazwa, Namn, Navn, İsim, Имя",
    "published": "Published, Veröffentlicht, Publié, Publicado, Pubblicato, Gepubliceerd, "
    "Opublikowano, Publicerad, Udgivet, Yayımlanmış, Опубликован",
    "visibility": "Visibility in catalog, Visibility in catalogue, Sichtbarkeit im Katalog, "
    "Visibilité dans le catalogue, Visibilidad en el catálogo, Visibilità nel catalogo, "
    "Zichtbaarheid in catalogus, Widoczność w katalogu, Visibilidade no catálogo, "
    "Synlighet i katalog, Synlighed i katalog (shoppens frontend), Katalogda görünürlük, "
    "Видимость в каталоге",
    "summary": "Short description, Kurzbeschreibung, Description courte, Descripción corta, "
    "Breve descrizione, Korte omschrijving, Korte beschrijving, Krótki opis, Descrição curta, "
    "Descrição breve, Kort beskrivning, Kort beskrivelse, Kısa açıklama, Краткое описание, "
    "Короткое описание",
    "description": "Description, Beschreibung, Descripción, Descrizione, Beschrijving, Opis, "
    "Descrição, Beskrivning, Beskrivelse, Açıklama, Описание",
    "sale_starts": "Date sale price starts, Datum an dem Angebotspreis beginnt, "
    "Date de début de promo, Día en que empieza el precio rebajado, "
    "Data di partenza del prezzo in saldo, Startdatum actieprijs, Data rozpoczęcia promocji, "
    "Data de preço promocional começa em, Data de início do preço promocional, "
    "Datum när reapriset börjar, Den dato hvor tilbudsprisen starter, "
    "İndirimli fiyatın başladığı tarih, Дата начала действия скидки",
    "sale_ends": "Date sale price ends, Datum an dem Angebotspreis endet, Date de fin de promo, "
    "Día en que termina el precio rebajado, Data in cui termina l'offerta, Einddatum actieprijs, "
    "Data zakończenia promocji, Data de preço promocional termina em, "
    "Data de término do preço promocional, Datum när reapriset upphör, "
    "Den dato hvor tilbudsprisen slutter, İndirimli fiyatın bittiği tarih, "
    "Дата окончания действия скидки",
    "in_stock": "In stock?, Vorrätig?, En stock ?, ¿Existencias?, ¿En inventario?, Op voorraad?, "
    "W magazynie?, Em estoque?, Em stock?, I lager?, På lager?, Stokta?, В наличии?",
    "stock": "Stock, Bestand, Lager, Inventario, Magazzino, Voorraad, Stan magazynowy, Estoque, "
    "Stok, Запасы",
    "backorders": "Backorders allowed?, Lieferrückstande erlaubt?, "
    "Autoriser les commandes de produits en rupture ?, ¿Permitir reservas de productos agotados?, "
    "Abilita gli ordini arretrati?, Nabestellingen toestaan?, São permitidas encomendas?",
    "sale_price": "Sale price, Angebotspreis, Tarif promo, Precio rebajado, Prezzo in offerta, "
    "Actieprijs, Cena promocyjna, Preço promocional, Reapris, Tilbudspris, "
    "İndirimli satış fiyatı, Акционная цена",
    "price": "Regular price, Regulärer Preis, Tarif régulier, Precio normal, Prezzo di listino, "
    "Reguliere prijs, Cena, Preço, Preço normal, Ordinarie pris, Normalpris, Normal fiyat, "
    "Базовая цена",
    "categories": "Categories, Kategorien, Catégories, Categorías, Categorie, Categorieën, "
    "Kategorie, Categorias, Kategorier, Kategoriler, Категории",
    "tags": "Tags, Schlagwörter, Étiquettes, Etiquetas, Tag, Tagi, Etiketter, Etiketler, Метки",
    "brand": "Brands, Marken, Marques, Marcas, Marchi, Merken, Marki",
    "image_url": "Images, Bilder, Imágenes, Immagine, Afbeeldingen, Obrazki, Imagens, Billeder, "
    "Görseller, Изображения",
    "parent": "Parent, Übergeordnetes Produkt, Superior, Genitore, Hoofd, Element nadrzędny, "
    "Ascendente, Pai, Överordnad, Forældre, Ebeveyn, Родительский",
    "members": "Grouped products, Gruppierte Produkte, Groupes de produits, Productos agrupados, "
    "Prodotti raggruppati, Gegroepeerde producten, Produkty grupowe, Grupo de produtos, "
    "Produtos agrupados, Grupperade produkter, Grupperede varer, Gruplanmış ürünler, "
    "Сгруппированные товары",
}
_HARMLESS = (
    r"^(is featured|tax |low stock|sold indiv|weight|length|width|height|allow customer|purchase "
    r"note|shipping class|download|upsells|cross sells|external url|button text|position|cost of "
    r"goods|gtin|meta |attribute )|hervorgehoben|einzeln|erlauben|en avant|individu|les avis|"
    r"destacado|permit|primo piano|singolarmente|recensioni|uitgelicht|toestaan|destaque"
)
_POSITIONS = {
    "product_id": 0,
    "kind": 1,
    "sku": 2,
    "title": 4,
    "published": 5,
    "visibility": 7,
    "summary": 8,
    "description": 9,
    "sale_starts": 10,
    "sale_ends": 11,
    "in_stock": 14,
    "sale_price": 25,
    "price": 26,
    "categories": 27,
    "tags": 28,
    "image_url": 30,
    "parent": 33,
    "members": 34,
}
"""The places of the fields in a full export, in any language."""
_VISIBILITIES = {"visible", "catalog", "search", "hidden"}
_IS_KIND = re.compile(r"(simple|variable|variation|grouped|external)(,|$)", re.IGNORECASE).match


def _locate(table: FileTable, places: Places) -> Places | None:
    """The exporter offers any choice of its columns, so no one header marks the layout."""
    attributes = _attribute_places(table)
    if positions := _by_position(table, places):
        return places | positions | attributes
    if places.keys().isdisjoint(("product_id", "sku")) and "visibility" not in places:
        return None

    def filled(name: str) -> Iterator[str]:
        cells = table.cells(places[name]) if name in places else ()
        return (cell for cell in cells if cell not in NULLS)

    if (
        attributes
        or "visibility" in places
        or ("in_stock" in places and table.header[places["in_stock"]].strip().endswith("?"))
        or any(cell.startswith("id:") for cell in filled("parent"))
        or (len(places) > 2 and any(map(_IS_KIND, filled("kind"))))
    ):
        return places | attributes
    # Any shop could have these columns. The file is taken for WooCommerce's if it has only
    # WooCommerce's headers, and the general layout would read it differently.
    rest = (name for at, name in enumerate(table.header) if name and at not in places.values())
    if len(places) < 2 or not all(re.search(_HARMLESS, name.strip().lower()) for name in rest):
        return None
    labels = "".join([*filled("categories"), *filled("tags")])
    is_general = set(map(header_key, table.header)) <= set(keys_of(*PRODUCTS.headers.values()))
    would_differ = "," in labels or "parent" in places or not is_general
    return places if would_differ and "|" not in labels else None


def _by_position(table: FileTable, by_name: Places) -> Places | None:
    if len(table.header) <= max(_POSITIONS.values()):
        return None
    shift = "gtin" not in header_key(table.header[3])  # Older releases lack this column.
    places = {name: at - (shift and at > 3) for name, at in _POSITIONS.items()}
    agrees = all(places.get(name, at) == at for name, at in by_name.items())
    # Positions serve only where headers are unknown, since an edit may have shifted the columns.
    is_foreign = len(by_name) < len(places) - 2
    if not agrees or not is_foreign:
        return None
    cells = map(str.lower, table.cells(places["visibility"]))
    fits = next(cells, None) in _VISIBILITIES and _VISIBILITIES.issuperset(cells)
    return places if fits else None


def _attribute_places(table: FileTable) -> Places:
    """Finds `Attribute 1 name`, `Attribute 1 value(s)` and so on, by stems of each language."""
    places: Places = {}
    stems = "att?ribut|eigenschap|atrybut|egenskab|nitelik|атрибут"
    for at, header in enumerate(map(str.lower, table.header)):
        number = re.search(r"\b\d+\b", header)
        if number and re.search(stems, header) and not header.startswith(("meta", "attribute:")):
            is_value = re.search(r"val|wer|waarde|warto|v[äæ]rd|değer|знач", header)
            is_name = re.search(r"n[aoä]a?[mvz]|ismi|назв|имя", header)
            part = "values" if is_value else "name" if is_name else header
            places.setdefault(f"option {number[0]} {part}", at)
    return places


def _labels(text: str) -> list[str]:
    """WooCommerce separates labels by commas, and export plugins by bars with no space."""
    return list(map(html.unescape, split(text, "|" if re.search(r"\S\|\S", text) else ",")))


def _description(text: str) -> str:
    """The exporter writes a line break as a backslash and an n, and doubles a real backslash."""
    return re.sub(r"\\(\\?)n", lambda escape: r"\n" if escape[1] else "\n", text)


def _respell_lists(sheet: ProductSheet, name: str) -> None:
    """Some exporters separate labels by semicolons, which then outnumber the commas."""
    column = html.unescape("".join(sheet.distinct(name)))
    if column.count(";") > column.count(",") and "|" not in column:
        for row in filter(lambda row: row.has(name), sheet.rows):
            row.cells[name] = html.unescape(row.cells[name]).replace(",", r"\,").replace(";", ",")


def _products(sheet: ProductSheet) -> Iterator[Entry]:
    for name in "categories", "tags":
        _respell_lists(sheet, name)
    entries = sheet.each(sheet.rows, _product)
    by_id = {entry.product_id: entry for entry in entries}
    variants: dict[str, list[Entry]] = {}
    for entry in entries:
        variants.setdefault(entry.fields.get("parent_id") or "", []).append(entry)
    for entry in entries:
        if any(each.row.text("in_stock") for each in variants.get(entry.product_id, ())):
            # As in its webhooks, a parent's stock is left to its variations.
            entry.switches |= dict.fromkeys(entry.switches.keys() & {"in_stock"}, True)
        if members := split(entry.row.text("members"), ","):
            ids = [_linked(sheet, member.strip()) or "" for member in members if member.strip()]
            found = [e for each in ids if each in by_id for e in variants.get(each, [by_id[each]])]
            if entry.fields.get("price") is None:
                entry.fields |= cheapest(found)
        yield entry


def _product(row: ProductRow) -> Entry:
    if row.text("stock") == "parent" or row.text("backorders") not in ("", "0"):
        row = row.with_cells(stock="")
    entry, kind = read_entry(row), row.text("kind").lower()
    if row.has("parent"):
        parent = row.text("parent")
        entry.fields["parent_id"] = _linked(row.sheet, parent) if parent else None
        if parent and parent != "0" and not entry.fields["parent_id"]:
            raise Invalid(f"no product has the SKU {parent!r}", row.header("parent"))
    elif "variation" in kind and not entry.fields.get("parent_id"):
        entry.fields["parent_id"] = row.sheet.stored_parent(entry.product_id)
        if not entry.fields["parent_id"]:
            raise Invalid("is a variation, and needs its parent; export the column Parent too")
    for name in row.cells:
        if name.startswith("option ") and name.endswith(" name"):
            values = split(row.text(name.removesuffix("name") + "values"), ",")
            entry.add_attribute(html.unescape(row.text(name)), map(html.unescape, values))
    return entry


def _linked(sheet: ProductSheet, name: str) -> str | None:
    """A product is named by its SKU, or as `id:97`. A file made by hand may give a bare id."""
    if name.lower().startswith("id:"):
        return name[3:].strip() or None
    return sheet.id_of(name) or (name if sheet.has_id(name) else None)


LAYOUTS = (
    CatalogueLayout(
        name="WooCommerce products",
        headers=_HEADERS,
        locate=_locate,
        harmless=_HARMLESS,
        spellings={
            "title": html.unescape,
            "description": _description,
            "categories": _labels,
            "tags": _labels,
            "brand": lambda text: html.unescape(next(iter(split(text, ",")), "")),
            "url": html.unescape,
            "image_url": lambda text: text.partition(", ")[0],
        },
        lists_attributes=r"option \d+ values",
        read_entries=_products,
    ),
    Layout(
        name="orders from Advanced Order Export for WooCommerce",
        has_woocommerce_statuses=True,
        marks=("Order ID, Order Number", "Email (Billing), Quantity (- Refund), Customer User ID"),
        headers={
            "order_id": "Order ID, Order Number",
            "user_id": "Customer User ID",
            "email": "Email (Billing), Customer User Email",
            "product_id": "Product Id",
            "sku": "SKU",
            "title": "Item Name, Product Name",
            "quantity": "Quantity (- Refund), Quantity",
            "price": "Item Cost",
            "currency": "Currency",
            "timestamp": "Order Date",
            "order_status": "Order Status",
        },
        harmless=r"billing|shipping|amount|^item no",
    ),
)
