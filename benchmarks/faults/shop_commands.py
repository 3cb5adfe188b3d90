"""Killing `shops add`, `copy` and `remove` must leave a whole shop or none, and no debris."""

import random
import time

from sqlalchemy import inspect, select

from app.store.shops import FOLDER, State, read_shops, shop_file
from app.store.tables import shops as shops_table
from tests.databases import eventually
from tests.production.traffic import Traffic, ok, orders

KILLS = 4
NAME = "new"
_UNFINISHED = select(shops_table.c.name).where(shops_table.c.state != int(State.READY))


def _is_listed(site):
    return NAME in [shop.name for shop in read_shops(site.database)]


def _begin(site, command):
    """The command's process, once it has begun to change the store."""
    process = site.host.start("shops", *command)

    def has_begun():
        return site.database.rows(_UNFINISHED) or process.poll() is not None

    eventually(has_begun, 120, 0.001)
    return process


def _seconds_of(site, command):
    with _begin(site, command) as process:
        started = time.monotonic()
        eventually(lambda: not site.database.rows(_UNFINISHED), 120, 0.001)
        seconds = time.monotonic() - started
    assert process.returncode == 0, (site.host.folder / "process.log").read_text()
    return seconds


def _check_whole_or_none(site, client, events):
    expected = 200 if _is_listed(site) else 404
    eventually(lambda: client.get("/v1/status").status_code == expected)
    assert expected == 404 or ok(client.get("/v1/status"))["events"] == events


def _check_no_debris(site):
    main, shops = site.database, read_shops(site.database)
    assert not main.rows(_UNFINISHED)
    beside = shop_file(main, shops[0]).parents[1] if main.is_local else site.host.data_dir / FOLDER
    folders = {each.name for each in beside.glob("*/")} - {shop.folder.name for shop in shops}
    assert not folders, folders
    with main.connection() as connection:
        tables = inspect(connection).get_table_names()
    prefixes = {name.removesuffix("write_lock") for name in tables if name.endswith("write_lock")}
    assert prefixes <= {"", *(shop.prefix for shop in shops)}, prefixes
    known = tuple(shop.prefix for shop in shops)
    strays = [name for name in tables if name[13:] in tables and not name.startswith(known)]
    assert not strays, strays


def shop_kills(site):
    """After each kill, the same command is run again if it had not done its work."""
    rng, client, halfway = random.Random(0), site.client_of(NAME), 0
    site.add_shop("source")
    remove = "remove", NAME, "--yes"
    with Traffic(site.client) as traffic:
        for make, events in (("add", NAME), 0), (("copy", "source", NAME), len(orders())):
            seconds = {command: _seconds_of(site, command) for command in (make, remove)}
            for command in [make, remove] * KILLS:
                with _begin(site, command) as process:
                    time.sleep(rng.uniform(0, seconds[command]))
                    process.kill()
                _check_whole_or_none(site, client, events)
                if site.database.rows(_UNFINISHED):
                    halfway += 1
                    site.host.run_in_process("shops", *command)
                assert _is_listed(site) == (command is make)
                _check_whole_or_none(site, client, events)
                _check_no_debris(site)
    traffic.check_all_answered()
    return f"{4 * KILLS} kills, {halfway} of them halfway; a whole shop or none, and no debris"
