import re
import shlex
import socket
import time
from collections import Counter

import httpx
import pytest

from app.cli.demo.catalogue import read_shelves
from app.cli.demo.shopping import DAYS, Shopping
from app.domain.events import Event, Kind
from app.domain.values import DAY
from tests.databases import eventually
from tests.service import Installation


@pytest.mark.slow
def test_the_demo_serves_personal_lists_and_leaves_the_real_shop_alone(tmp_path):
    """The real shop is named in every way that settings can be given."""
    real, scratch = tmp_path / "real", tmp_path / "scratch"
    real.mkdir()
    scratch.mkdir()
    (tmp_path / "url").write_text(f"sqlite:///{real}/from-file.db")
    shop = Installation(
        tmp_path / "shop", api_key=None, data_dir=real, database_url_file=tmp_path / "url"
    )
    shop.env |= {"alsobought_database_url": f"sqlite:///{real}/lower.db", "TMPDIR": str(scratch)}
    (shop.folder / ".env").write_text(
        f"ALSOBOUGHT_DATABASE_URL=sqlite:///{real}/dotenv.db\nALSOBOUGHT_API_KEY=the-real-shops-key"
    )
    with shop.serve("--demo", "--workers", 2) as demo:
        printed = demo.log.read_text()
        assert f"{demo.url}/docs" in printed
        _, _, header, url = shlex.split(re.search("curl .*", printed)[0])
        name, key = header.split(": ")
        assert f"Admin key: {key}" in printed
        assert httpx.get(url, headers={name: "the-real-shops-key"}).status_code == 401
        demo.client.headers[name] = key

        def get(path):
            return demo.client.get(path).raise_for_status().json()

        def titles(path):
            return [each["title"] for each in get(f"/v1/{path}&details=true")["products"]]

        assert eventually(lambda: get(url)["model"]) == 1
        shelves = read_shelves()
        liked = {each.title for each in shelves["Kitchen > Baking"] + shelves["Kitchen > Coffee"]}
        assert len(liked.intersection(titles("recommendations?user_id=42&k=5"))) >= 3
        assert "Chain-mail pan scrubber" in titles("bought-together?product_id=17&k=5")
        assert len(titles("popular?category=Kitchen&only=17&only=23")) == 2
        assert all(
            each["revenue"] > 0 for each in get("/v1/reports?to=" + _hour_ago())["placements"]
        )
        rows = {each["placement"]: each for each in get("/v1/reports")["placements"]}
        assert rows["product page"]["comparison"]["votes"]["ours"] > 100
        experiment = get("/v1/experiment")
        assert (experiment["running"], experiment["warnings"]) == (False, [])
        assert experiment["uplift"]["low"] < experiment["uplift"]["high"]
        eventually(lambda: get("/v1/status")["worker"]["alive"], 120, 0.2)
        assert "generated" in demo.client.get("/").text
    assert not list(real.iterdir())
    assert not list(scratch.glob("alsobought*"))


def _hour_ago():
    """The test's own lists are served after this, and earn nothing."""
    return str(int(time.time()) - 2 * 3_600)


def test_a_port_that_is_taken_is_told_before_the_wait(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = Installation(tmp_path).run("serve", "--demo", "--port", port, check=False)
    assert "Address already in use" in done.stderr
    assert not done.stdout


def test_the_shopping_is_of_every_usual_kind_and_runs_up_to_now():
    now = 1_750_000_000
    records = Shopping(read_shelves(), now).records
    times = [record.at for record in records]
    assert now - DAYS * DAY <= min(times) < now - DAY < max(times) <= now
    kinds = {record.kind for record in records if isinstance(record, Event)}
    assert kinds == {Kind.VIEW, Kind.CART, Kind.RATING}
    orders = [record for record in records if not isinstance(record, Event)]
    assert sum(len(order.lines) > 1 for order in orders) > len(orders) / 4
    bought = Counter((order.user_id, product_id) for order in orders for product_id in order.lines)
    assert sum(count > 1 for count in bought.values()) > 100
