"""python -m benchmarks.faults [sqlite] [postgresql] [mariadb] [--only CHECK]

Prints a line for each check, and exits with 1 if any fails. It needs Linux and the servers'
programs, and touches only the throwaway databases and processes that it starts.
"""

import argparse
import sys
import traceback

from benchmarks.faults import databases, memory, neighbours, processes, shop_commands
from benchmarks.faults.site import HostingSite, Site
from tests.databases import SERVERS, Sqlite

OF_HOSTED_SHOPS = neighbours.neighbours, shop_commands.shop_kills
CHECKS = {
    check.__name__: check
    for check in (
        databases.stopped,
        databases.crashed,
        databases.frozen,
        databases.restored,
        databases.writers,
        databases.instances,
        processes.swaps,
        processes.shutdown,
        processes.takeover,
        processes.worker_kills,
        processes.api_kills,
        memory.memory,
        *OF_HOSTED_SHOPS,
    )
}


def passes(kind, server, name):
    try:
        with (HostingSite if CHECKS[name] in OF_HOSTED_SHOPS else Site)(server) as site:
            passed, outcome = True, CHECKS[name](site)
    except Exception as error:
        traceback.print_exc()
        passed, outcome = False, f"{type(error).__name__}: {error}"
    print(f"{'ok' if passed else 'FAILED':7}{kind:11}{name:13}{outcome}", flush=True)
    return passed


def main():
    kinds = ["sqlite", *SERVERS]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("kinds", nargs="*", default=kinds)
    parser.add_argument("--only", action="append", choices=CHECKS)
    arguments = parser.parse_args()
    if not set(arguments.kinds) <= set(kinds):
        parser.error(f"the databases are {', '.join(kinds)}")
    results = []
    for kind in arguments.kinds:
        with Sqlite() if kind == "sqlite" else SERVERS[kind](durable=True) as server:
            results += [passes(kind, server, name) for name in arguments.only or CHECKS]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
