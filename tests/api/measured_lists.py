"""The mixed lists and experiments of a random shop's life, and the check of all its figures."""

from collections import Counter

from app.domain.attribution import placement_of
from app.domain.values import quarter_of
from app.store.proof.experiments import start_experiment
from tests.api import oracle_figures
from tests.api.harness import DAY, T, event
from tests.proof.test_experiment import groups

COOKIES = ["c1", "c2", "c3"]
CROWD = [f"visitor-{n}" for n in range(150)]


class MeasuredLists:
    def __init__(self, life, users, products):
        self.life, self.api, self.random, self.pick = life, life.api, life.random, life.pick
        self.users, self.products = users, products
        self.taste = self.pick([1, -1])
        """Whether shoppers like our lists."""
        self.sides = {}  # list id: {product: 1 for ours, -1 for the shop's, 0 for neither}
        self.verdicts = set()

    def mix_and_click(self):
        """Some of the lists are shown again, as on a cached page, and some pages are reloaded."""
        asked = {"k": 2, "only": self.products, "placement": "mixed"}
        against = self.random.sample(self.products, 2)
        ours, theirs = (
            set(self.api.ids("popular", **asked)),
            set(against) & self.life.oracle.listed(),
        )
        sides = dict.fromkeys(ours - theirs, 1) | dict.fromkeys(theirs - ours, -1)
        sides = sides if len(set(sides.values())) == 2 else {}
        entry, drawn = {"list": "popular", "against": against, **asked}, []
        for each in self.api.post("batch", {"lists": [entry] * 15})["lists"]:
            if shown := [product["product_id"] for product in each["products"]]:
                self.sides[each["recommendation_id"]] = {p: sides.get(p, 0) for p in shown}
                drawn.append(each["recommendation_id"])
        for list_id in drawn + self.random.sample(list(self.sides), min(len(self.sides), 3)):
            shown = self.sides[list_id]
            weights = [12 if side == self.taste else 1 for side in shown.values()]
            (product,) = self.random.choices(list(shown), weights)
            user = self.pick(["0"] * 15 + self.users)
            click = event(user, product, "view", recommendation_id=list_id)
            click |= self.pick([{}] * 5 + [{"visitor_id": self.pick(COOKIES)}])
            for _ in range(self.pick([1, 1, 1, 2])):
                now = self.life.tick()
                self.life.send(
                    [click | self.pick([{"timestamp": now}, {"event_id": str(now)}, {}])]
                )

    def start_or_end_experiment(self):
        experiments, now = self.life.oracle.experiments, self.life.time()
        if running := experiments.running:
            assert self.api.call("PUT", "experiment", {"control_share": 0.9}).status_code == 409
            if self.random.random() < 0.5:
                self.api.ok("DELETE", "experiment", number=len(experiments.history))
                running["end"] = now
            return
        # The service's own salt would not follow the seed.
        share = self.pick([0.3, 0.5])
        start_experiment(self.api.database, share, salt=str(self.random.random()))
        self.life.catch_up()
        control, _ = groups(self.api, self.users + COOKIES + CROWD)
        experiments.history.append({"share": share, "start": now, "control": control})

    def have_a_busy_day(self):
        """Enough orders for a verdict, nearly all from one group."""
        if running := self.life.oracle.experiments.running:
            now, liked = self.life.time(), self.taste == 1
            sale = event("0", "p5", quantity=1, price=2, currency="GBP", timestamp=now)
            buyers = [v for n, v in enumerate(CROWD) if (v in running["control"]) != liked or n < 5]
            self.life.send([sale | {"order_id": f"{v}-{now}", "visitor_id": v} for v in buyers])

    def check(self):
        report = self.api.get("reports")
        self.check_report(report["placements"])
        self.check_products_and_totals(report["totals"])
        self.check_comparison(report["placements"])
        self.check_experiments()

    def check_report(self, rows):
        oracle = self.life.oracle
        clicked = [click["recommendation_id"] for click in oracle.clicks()] + oracle.past_clicks
        clicks = {row["placement"]: row["clicks"] for row in rows if row["clicks"]}
        assert clicks == Counter(map(placement_of, clicked))
        earned = {
            (row["placement"], row.get("currency")): (row["orders"], row["revenue"])
            for row in rows
            if row["orders"] or row["revenue"]
        }
        assert earned == oracle_figures.earnings(oracle, placement_of)

    def check_products_and_totals(self, totals):
        oracle = self.life.oracle
        assert oracle_figures.product_earnings(oracle) == {
            (row["product_id"], row.get("currency")): (row["units"], row["revenue"])
            for row in self.api.get("reports", by="product")["products"]
        }
        # An order that is sent again with another time moves between periods.
        since = quarter_of(T + 4 * DAY)
        later = self.api.get("reports", by="product", **{"from": since})["totals"]
        for start, found in (0, totals), (since, later):
            assert oracle_figures.totals(oracle, start) == {
                each.get("currency"): (each["revenue"], each["shop_revenue"]) for each in found
            }

    def check_comparison(self, rows):
        clicks = [
            (
                list_id,
                click["visitor_id"] if click["user_id"] == "0" else click["user_id"],
                self.sides[list_id][click["product_id"]],
            )
            for click in sorted(self.life.oracle.clicks(), key=lambda click: click["timestamp"])
            if (list_id := click["recommendation_id"]) in self.sides
        ]
        found = next((row["comparison"] for row in rows if "comparison" in row), None)
        assert bool(found) == bool(clicks)
        if found:
            expected = oracle_figures.comparison(clicks)
            assert {name: found[name] for name in expected} == expected
            self.verdicts.add(("comparison", found["verdict"]))

    def check_experiments(self):
        oracle, fields = self.life.oracle, ("control", "treatment", "unassigned", "verdict")
        history = oracle.experiments.history
        assert self.api.get("experiment")["number"] == (len(history) or None)
        for number, experiment in enumerate(history, 1):
            found = self.api.get("experiment", number=number)
            assert found["running"] == ("end" not in experiment)
            results = {
                each["currency"]: {name: each[name] for name in fields}
                for each in [found, *found["other_currencies"]]
                if any(each[group]["orders"] for group in fields[:3])
            }
            assert results == oracle_figures.experiment_result(oracle, number)
            self.verdicts.add(("experiment", found["verdict"]))
        control = (oracle.experiments.running or {}).get("control", [])
        assert groups(self.api, COOKIES)[0] == [each for each in COOKIES if each in control]
