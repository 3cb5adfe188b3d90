"""Money, dates and experiments on the Overview and the Report, in Chromium."""

import csv
import re
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from app.domain.keys import Scope
from app.domain.proof.experiment import Experiment, Group
from app.store.database import Database
from app.store.database.urls import sqlite_url
from app.store.keys import create_key
from app.store.proof.experiments import count_group_lists, end_experiment, start_experiment
from tests.api.harness import DAY, event
from tests.api.test_reports import listed
from tests.dashboard.conftest import sign_in
from tests.dashboard.test_browser import shows
from tests.proof.test_experiment import VISITORS, sale
from tests.service import Installation

LAST_MONTH = datetime.now(UTC).replace(day=1, hour=12) - timedelta(1)
AMOUNTS = {"JPY": 1200, "KWD": 12.345, "EUR": 123456789012.5}
SHOWN = ["1,200 JPY", "12.345 KWD", "123,456,789,012.50 EUR"]
FITS = """each => {
    const box = each.getBoundingClientRect();
    const panel = each.closest(".panel").getBoundingClientRect();
    return each.getClientRects().length == 1 && box.left >= panel.left && box.right <= panel.right;
}"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Its first experiment quadrupled the buyers, and its second had only a few orders."""
    installation = Installation(tmp_path_factory.mktemp("report"))
    with installation.serve("--no-worker") as service:
        sold = {"timestamp": LAST_MONTH.isoformat(), "recommendation_id": listed("product-page")}
        events = [event("ada", c, price=price, currency=c, **sold) for c, price in AMOUNTS.items()]
        (file,) = installation.data_dir.glob("*.db")
        with Database(sqlite_url(file)) as database:
            viewer = create_key(database, Scope.VIEWER, "Agency")
            for number, buyers, price in (1, (160, 40), 10), (2, (9, 1), 500):
                at = int(time.time()) - (200 - 30 * number) * DAY
                start_experiment(database, 0.5, at=at, salt="salt")
                end_experiment(database, at=at + DAY)
                count_group_lists(database, {(number, group): 900 for group in list(Group)[:2]})
                group_of = Experiment(number, 0.5, "salt", at).group_of
                for group, count in zip((Group.TREATMENT, Group.CONTROL), buyers, strict=True):
                    members = [each for each in VISITORS if group_of(each) is group][:count]
                    events += [sale(each, price, number, timestamp=at + 1) for each in members]
        service.client.post("/v1/events", json=events).raise_for_status()
        yield SimpleNamespace(service=service, viewer=viewer)


@pytest.fixture(params=[320, 1280])
def screen(request):
    return {"viewport": {"width": request.param, "height": 800}}


@pytest.fixture
def tab(shop, open_tab, screen):
    """A viewer's."""
    tab = open_tab(shop.service, signed_in=False, **screen)
    tab.goto("sign-in")
    sign_in(tab, shop.viewer)
    return tab


def all_fit(tab, selector):
    found = [each for each in tab.locator(selector).all() if each.is_visible()]
    assert found
    assert [each.text_content() for each in found if not each.evaluate(FITS)] == []


def test_yen_dinars_and_a_large_total_have_their_decimals_and_one_line_each(tab):
    for page in "?days=90", f"?day={LAST_MONTH.date()}", "report":
        tab.goto(f"./{page}")
        for amount in SHOWN:
            shows(tab, amount)
        all_fit(tab, ".amount")
        if "day=" not in page:
            all_fit(tab, ".plot text")
            expect(tab.locator(".plot title", has_text="KWD")).to_contain_text("KWD: 12.345")


def test_a_day_with_no_traffic_keeps_the_date_picker(tab):
    for day, said in ("2020-02-29", "no lists on 29 Feb 2020"), (LAST_MONTH.date(), SHOWN[0]):
        tab.get_by_label("A day").fill(str(day))
        tab.get_by_role("button", name="Show").click()
        shows(tab, said)


def test_every_result_stays_with_a_sane_chart_and_no_false_warning(tab):
    for page, panel in (".", "#experiment"), ("report", "#experiments"):
        tab.goto(page)
        shows(tab, "spend 300% more")
        for number in 1, 2:
            expect(tab.get_by_role("heading", name=f"Experiment {number},")).to_be_visible()
        expect(tab.locator(f"{panel} .notice, {panel} form")).to_have_count(0)
        expect(tab.locator("main")).not_to_contain_text(re.compile("NDCG|visitor_id|against"))
        labels = tab.locator(f"{panel} .interval text:not(.estimate)")
        expect(labels).to_have_text(["-100%", "0", "+300% or more", "0", "+1,500%"])
        all_fit(tab, f"{panel} .interval text")


def test_a_viewer_finds_last_months_report_and_takes_it_away(tab):
    tab.get_by_role("navigation", name="Pages").get_by_role("link", name="Report").click()
    expect(tab.locator("h1")).to_have_text(f"{LAST_MONTH:%B %Y}")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename.endswith(f"-to-{LAST_MONTH.date()}.csv")
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {r["currency"]: float(r["revenue"]) for r in rows if r["part"] == "product"} == AMOUNTS
    assert [r["uplift"] for r in rows if r["name"] == "Experiment 1"] == ["3"]

    tab.get_by_label("Month").select_option(index=0)
    tab.get_by_role("button", name="Show month").click()
    shows(tab, "The last day is not over yet")
    tab.get_by_label("Or from").fill("2020-12-01")
    tab.get_by_label("to", exact=True).fill("2020-12-31")
    tab.get_by_role("button", name="Show dates").click()
    shows(tab, "December 2020")

    tab.emulate_media(media="print", color_scheme="dark")
    assert not [each for each in tab.locator("form, nav").all() if each.is_visible()]
    expect(tab.locator("h1")).to_have_css("color", "rgb(29, 36, 34)")


def test_an_admin_starts_and_ends_another_experiment_and_earlier_results_stay(
    shop, open_tab, screen
):
    tab, client = open_tab(shop.service, **screen), shop.service.client
    number = client.get("/v1/experiment").json()["number"] + 1
    tab.get_by_text("Start another experiment").click()
    tab.get_by_role("button", name="Start the experiment").dblclick()
    shows(tab, f"Experiment {number}, running since")
    tab.get_by_text("earlier experiment").click()
    expect(tab.get_by_text("spend 300% more")).to_be_visible()
    tab.get_by_text("End the experiment").click()
    tab.get_by_role("button", name="End it now").dblclick()
    shows(tab, "Start another experiment")
    assert (
        client.get("/v1/experiment").json().items() >= {"number": number, "running": False}.items()
    )
