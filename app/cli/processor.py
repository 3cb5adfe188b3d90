"""Advice for a processor on which NumPy would end the program with "Illegal instruction"."""

import re
from pathlib import Path

from app.domain.errors import Problem

NEEDED_FLAGS = frozenset({"ssse3", "sse4_1", "sse4_2", "popcnt"})
"""NumPy's wheels are built for x86-64-v2, which has these. QEMU's default processor lacks them."""


def check_processor(cpuinfo: Path = Path("/proc/cpuinfo")) -> None:
    # Only x86 on Linux has a line of flags with SSE2 in it.
    flags = cpuinfo.exists() and re.search(r"^flags\s*:(.* sse2\b.*)", cpuinfo.read_text(), re.M)
    if flags and (missing := NEEDED_FLAGS - set(flags[1].split())):
        raise Problem(
            f"this processor lacks {', '.join(sorted(missing))}, which NumPy needs. In a virtual "
            "machine, set the CPU type to `host` or `x86-64-v2` in place of `kvm64` or `qemu64`, "
            "or ask your hosting company to"
        )
