"""Choosing products, categories, brands and tags by searching for them."""

from dataclasses import dataclass

from starlette.datastructures import QueryParams

from app.dashboard.cards import Card, card
from app.dashboard.rules.form import PICKED_FIELDS, ChoicesField, FilterForm, RuleForm
from app.dashboard.search import FoundLabel, search, search_labels
from app.serving.state.catalogue import Catalogue

MOST_FOUND = 6
PICKERS = "products", "page"
_BUTTONS = {"add": ChoicesField.add, "remove": ChoicesField.remove, "move_up": ChoicesField.move_up}


@dataclass(frozen=True)
class Picker:
    cards: dict[str, Card]
    """The products that are chosen or excepted, by id."""
    found: list[Card]
    total: int
    labels: list[FoundLabel]

    def has_chosen_a_result(self, form: FilterForm) -> bool:
        labels = {
            (name.removeprefix("exclude_"), value)
            for name in PICKED_FIELDS
            for value in form[name].data
        }
        is_chosen = any(each.product_id in self.cards for each in self.found)
        return is_chosen or not labels.isdisjoint(self.labels)


async def picker(form: FilterForm, catalogue: Catalogue) -> Picker:
    cards = {each: card(catalogue, each) for each in form.only.data + form.exclude.data}
    text = form.search.text.strip()
    if not text:
        return Picker(cards, [], 0, [])
    found = await search(catalogue, text, MOST_FOUND)
    labels = await search_labels(catalogue, text, MOST_FOUND)
    # Lists hold parents, so a variant that is found by its id or SKU stands for its parent.
    parent_ids = dict.fromkeys(map(catalogue.parent_id, found.ids))
    return Picker(cards, [card(catalogue, each) for each in parent_ids], found.total, labels)


def press_buttons(form: RuleForm, posted: QueryParams) -> str | None:
    """Does what a picker's button asks, and returns the name of the picker that was used.

    A button is named `add`, `remove` or `move_up`, and its value is `picker:field:value`.
    The value of `clear` is the picker whose search it empties.
    """
    for button, change in _BUTTONS.items():
        name, _, rest = posted.get(button, "").partition(":")
        field, _, value = rest.partition(":")
        if name in PICKERS and field in PICKED_FIELDS:
            change(form.filter_form(name).choices(field), value)
            return name
    if (name := posted.get("clear", "")) in PICKERS:
        form.filter_form(name).search.text = ""
        return name
    return None
