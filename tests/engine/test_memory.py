import re
import sys
from pathlib import Path

import numba
import pytest

from app.engine.memory import release_library


def held_kilobytes(name):
    held = re.findall(rf"{name}.*?^Rss: +(\d+)", Path("/proc/self/smaps").read_text(), re.M | re.S)
    return sum(map(int, held))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_released_library_is_no_longer_held_and_still_works():
    assert numba.njit(lambda n: n + 1)(1) == 2
    before = held_kilobytes("libllvmlite")
    release_library("libllvmlite")
    assert held_kilobytes("libllvmlite") < before / 4
    assert numba.njit(lambda n: n * 3)(2) == 6
