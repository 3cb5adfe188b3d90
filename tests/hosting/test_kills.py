"""Making and removing shops through kills and races."""

import signal
from itertools import count

import pytest

from app.cli.every_shop import prepare_to_serve
from app.store.hosting import new_shop
from tests.databases import eventually
from tests.hosting.host import sell, sold
from tests.hosting.killing import add_together, exit_status, processes

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "orders"), [("shops add tea", []), ("shops copy source tea", ["1"])]
)
def test_a_kill_while_a_shop_is_made_leaves_it_whole_or_absent(host, command, orders):
    source = host.add("source", "1")
    before = host.traces()

    def is_cleared(by_start):
        prepare_to_serve(host.settings, host.main) if by_start else host("shops list")
        return host.traces() == before and not list(host.data_dir.glob(".alsobought-scratch-*"))

    for moment in count(1):
        if (status := exit_status(host, command, moment)) == 0:
            break
        assert status == -signal.SIGKILL
        if "tea" not in host.names() and moment % 3 == 0:
            host(command)
        if "tea" in host.names():
            assert sold(host.open("tea")) == orders
            host("shops remove tea --yes")
        # A server takes a moment to notice that a connection has gone.
        eventually(lambda by_start=moment % 2: is_cleared(by_start))
    assert moment > 8
    assert (sold(host.open("tea")), sold(source)) == (orders, ["1"])


def test_a_kill_while_a_shop_is_removed_leaves_it_whole_or_absent(host):
    other = host.add("other", "2")
    before = host.traces()
    for moment in count(1):
        host.add("tea", "1").close()
        if (status := exit_status(host, "shops remove tea --yes", moment)) == 0:
            break
        assert status == -signal.SIGKILL
        if "tea" in host.names():
            assert sold(host.open("tea")) == ["1"]
        if "tea" in host.traces()[0]:
            assert "Removed" in host("shops remove tea --yes")
        host("shops list")
        assert host.traces() == before
    assert moment > 6
    assert (host.traces(), sold(other)) == (before, ["2"])


def test_a_shop_that_is_being_made_is_neither_seen_nor_cleared(host):
    with new_shop(host.main, "tea", host.data_dir) as tea:
        assert "tea" not in host("shops list").split()
        host("shops add wine")
        sell(tea, "1")
    assert sold(host.open("tea")) == ["1"]


def test_racing_adds_of_one_name_give_one_shop(host):
    before = host.traces()
    arguments = host.settings, "tea", processes.Barrier(3)
    racers = [processes.Process(target=add_together, args=arguments) for _ in range(3)]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join(120)
    assert sorted(racer.exitcode for racer in racers) == [0, 3, 3]
    host("shops remove tea --yes")
    assert host.traces() == before
