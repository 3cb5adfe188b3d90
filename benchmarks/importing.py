"""Time `import` beside pandas' `read_csv` and `to_sql`, and print Markdown rows.

    python -m benchmarks.importing [EVENTS...] [--logs browsing,purchases,orders]

Each log is generated at each size, and goes into an empty SQLite store. It needs GNU time.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.compare import row
from benchmarks.shops import browse, generate
from benchmarks.stacks import Stack

LOGS = {
    "browsing": browse,
    "purchases": lambda events, products: generate(events, products)[0].drop(columns="order_id"),
    "orders": lambda events, products: generate(events, products)[0],
}


def measure(log, events):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        file = folder / "events.csv"
        LOGS[log](events, max(events // 50, 1)).to_csv(file, index=False)
        ours, usual = Stack(folder / "ours"), Stack(folder / "usual", usual=True)
        ours.run("migrate")
        loaded, theirs = ours.run("import", file), usual.run("import", file)
        stored = sum(each.stat().st_size for each in ours.folder.rglob("alsobought.db*"))
    name = f"{log}, {events:,} events ({stored / events:.0f} bytes each)"
    row(name, loaded, theirs, theirs.seconds / loaded.seconds)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000_000], metavar="EVENTS")
    parser.add_argument("--logs", default=",".join(LOGS))
    options = parser.parse_args()
    print("| import | ours | usual stack | ratio |\n|---|---|---|---|")
    for log in options.logs.split(","):
        for events in options.sizes:
            measure(log, events)


if __name__ == "__main__":
    main()
