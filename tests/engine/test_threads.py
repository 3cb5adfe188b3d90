import numpy as np
import pytest

from app.engine import threads
from app.engine.threads import cpu_count, meanwhile, over_ranges, row_ranges


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000\n"}, True),
        ({"cpu.max": "max 100000\n"}, False),
        ({"cpu.max": "900000000 100000\n"}, False),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_a_containers_quota_caps_the_cores(tmp_path, files, limited):
    cores = cpu_count(tmp_path / "absent")
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu_count(tmp_path) == (1 if limited else cores)


@pytest.mark.parametrize("counts", [[], [0], [3] * 1_000, [5, 100_000, 5], [1, 100_000]])
def test_ranges_hold_each_row_once_and_in_order(counts):
    ranges = row_ranges(np.cumsum([0, *counts]), least=100)
    parts = over_ranges(range, ranges)
    assert [row for part in parts for row in part] == list(range(len(counts)))


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        over_ranges(lambda first, last: last / first, [(1, 2), (0, 1)])


@pytest.mark.parametrize("cores", [1, 2])
def test_work_beside_a_block_is_done_when_it_ends_and_its_error_is_raised(monkeypatch, cores):
    monkeypatch.setattr(threads, "cpu_count", lambda: cores)
    done = []
    with meanwhile(lambda: done.append("work")):
        done.append("block")
    assert sorted(done) == ["block", "work"]
    with pytest.raises(ZeroDivisionError), meanwhile(lambda: 1 / 0):
        pass
