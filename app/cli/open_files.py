"""The limit on a daemon's open files."""

import resource
from contextlib import suppress


def allow_many_files() -> None:
    """Idle connections, or the stores of a few hundred shops, would use up the usual 1,024."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS allows less than the limit that it reports
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
