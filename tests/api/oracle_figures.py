"""The reports and verdicts that a shop's records should give, worked out from the manual."""

from collections import Counter, defaultdict
from math import log

from scipy.special import betaln

WEEK, RELOAD = 7 * 86_400, 1_800


class Experiments:
    """`history` has each one's share, start and end, and who was seen to get no lists."""

    def __init__(self):
        self.history = []
        self.sales = {}  # an order's id or an event's name: {"number", "visitor"}

    @property
    def running(self):
        return next((each for each in self.history if "end" not in each), None)

    def place(self, name, at, is_new):
        """The sale that a purchase is, if it is in an experiment."""
        if self.sales.get(name, {}).pop("undone", False) or is_new:
            covering = [
                number
                for number, each in enumerate(self.history, 1)
                if each["start"] <= at <= each.get("end", at)
            ]
            held = self.sales.pop(name, {})
            if covering:
                new = {"number": covering[0], "visitor": None}
                self.sales[name] = held if held.get("number") in covering else new
        return self.sales.get(name)

    def rename(self, old, new):
        if old and old in self.sales:
            self.sales[new] = self.sales.pop(old)

    def erase_visitors(self, ids):
        self.sales = {name: sale for name, sale in self.sales.items() if sale["visitor"] not in ids}

    def carry_over(self, replaced):
        """An experiment that has ended stays so, and its undone orders keep their groups."""
        if running := self.running:
            number = len(self.history)
            running |= replaced.history[number - 1]
            later = {name: s for name, s in replaced.sales.items() if s["number"] == number}
            self.sales = {name: s | {"undone": True} for name, s in later.items()} | self.sales


def earning_click(sale, clicks):
    before = [
        click
        for click in clicks
        if (click["user_id"], click["product_id"]) == (sale["user_id"], sale["product_id"])
        and 0 <= sale["timestamp"] - click["timestamp"] <= WEEK
    ]
    return max(before, key=lambda click: click["timestamp"], default={})


def amount(sale):
    return sale["quantity"] * sale.get("price", 0)


def earnings(oracle, placement_of):
    """The orders and revenue of each placement and currency."""
    orders, revenue, clicks = defaultdict(set), Counter(), oracle.clicks()
    for _, sale, _ in oracle.purchases():
        if list_id := (earning_click(sale, clicks) | sale).get("recommendation_id"):
            key = placement_of(list_id), sale.get("currency")
            orders[key].add(sale.get("order_id") or (sale["user_id"], sale["timestamp"]))
            revenue[key] += amount(sale)
    return {key: (len(orders[key]), revenue[key]) for key in orders}


def product_earnings(oracle):
    """The units and revenue that lists earned with each product, variants under their parent."""
    found, clicks = {}, oracle.clicks()
    for _, sale, _ in oracle.purchases():
        if (earning_click(sale, clicks) | sale).get("recommendation_id"):
            key = oracle.head(sale["product_id"]), sale.get("currency")
            units, revenue = found.get(key, (0, 0))
            found[key] = units + sale["quantity"], revenue + amount(sale)
    return found


def totals(oracle, since=0):
    """The lists' revenue and the shop's in each currency that has any."""
    lists, shop, clicks = Counter(), Counter(), oracle.clicks()
    for _, sale, _ in oracle.purchases():
        if sale["timestamp"] >= since:
            shop[sale.get("currency")] += amount(sale)
            if (earning_click(sale, clicks) | sale).get("recommendation_id"):
                lists[sale.get("currency")] += amount(sale)
    return {currency: (lists[currency], revenue) for currency, revenue in (+shop).items()}


def verdict(ours, theirs, even_share, prior):
    a, b = prior * even_share, prior * (1 - even_share)
    if_even = ours * log(even_share) + theirs * log(1 - even_share)
    if betaln(a + ours, b + theirs) - betaln(a, b) < if_even - log(0.04):
        return "unclear"
    return "better" if ours / (ours + theirs) > even_share else "worse"


def comparison(clicks):
    """Each click is a list, a visitor or None, and 1 for ours, -1 for the shop's or 0."""
    contested = [click for click in clicks if click[2]]
    clickers, leads = defaultdict(set), Counter()
    for draw, visitor, _ in contested:
        clickers[draw].add(visitor)
    for draw, visitor, side in contested:
        if visitor is None:
            leads["draw", draw] += side
        elif clickers[draw] == {visitor}:
            leads["visitor", visitor] += side
    for visitor in {visitor for _, visitor, _ in contested if visitor}:
        if ("visitor", visitor) not in leads:
            own = [(draw, side) for draw, each, side in contested if each == visitor]
            voice = sum(side for draw, side in own if draw == own[0][0])
            leads["draw", own[0][0]] += (voice > 0) - (voice < 0)
    votes = {"ours": sum(n > 0 for n in leads.values()), "shop": sum(n < 0 for n in leads.values())}
    sides = Counter(side for *_, side in clicks)
    counts = {"ours": sides[1], "shop": sides[-1], "neither": sides[0]}
    return counts | {"votes": votes, "verdict": verdict(votes["ours"], votes["shop"], 0.5, 30)}


def experiment_result(oracle, number):
    """For each currency, each group's figures and the verdict."""
    experiment, sales = oracle.experiments.history[number - 1], oracle.experiments.sales
    by_currency = defaultdict(lambda: {"control": [], "treatment": [], "unassigned": []})
    for name, sale, _ in oracle.purchases():
        if sales.get(name, {}).get("number") == number and "undone" not in sales[name]:
            visitor = sales[name]["visitor"]
            group = "control" if visitor in experiment["control"] else "treatment"
            group = group if visitor else "unassigned"
            by_currency[sale.get("currency")][group].append((name, visitor, amount(sale)))
    return {currency: _result(each, experiment["share"]) for currency, each in by_currency.items()}


def _result(groups, control_share):
    result, spent = {}, {group: Counter() for group in groups}
    for group, lines in groups.items():
        for _, visitor, revenue in lines:
            spent[group][visitor] += revenue
        result[group] = {
            "orders": len({name for name, *_ in lines}),
            "buyers": len(spent[group].keys() - {None}),
            "revenue": spent[group].total(),
        }
    treated, control = (spent[group].total() for group in ("treatment", "control"))
    ours, theirs = (sum(y * y for y in spent[g].values()) for g in ("treatment", "control"))
    apart = ours * control / treated + theirs * treated / control if treated and control else 0
    per_unit = (treated + control) / (max(ours + theirs, apart) or 1)
    return result | {
        "verdict": verdict(treated * per_unit, control * per_unit, 1 - control_share, 100)
    }
