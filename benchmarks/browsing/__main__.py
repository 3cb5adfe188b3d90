"""Take a browsing shop through its life at each size, and print Markdown rows.

    python -m benchmarks.browsing [EVENTS...] [--parts usual,training,...] [--database sqlite]

The shop is generated, with a product for every 50 events up to 200,000. With `--visits FILE` it is
that log's visits, repeated by new guests. Times and memory are those of whole commands. The
usual stack trains from nothing on every event, while we read only the latest browsing and retrain
from the last model. It needs Linux with two cores and GNU time.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from benchmarks.browsing.log import BrowsingLog
from benchmarks.browsing.upkeep import fill_first_schema
from benchmarks.compare import row
from benchmarks.stacks import Run, Stack, on_core
from tests.databases import SERVERS

PARTS = ("usual", "training", "start-up", "pages", "backup", "expiry", "migration")
USING_UP = {"expiry", "migration"}
PAGES_A_SECOND = 500
SPELL_SECONDS, MOST_SPELLS = 30, 20


class Life:
    def __init__(self, folder, log, server, options):
        self.folder, self.log, self.server = folder, log, server
        self.parts, self.seconds = options.parts.split(","), options.seconds
        self.processes = options.processes
        self.ours = Stack(folder / "ours", database_url=server and server.new_database())
        self.usual = Stack(
            folder / "usual", usual=True, database_url=server and server.new_database()
        )
        self.runs = {}

    def run(self):
        if not self.ours.installation.data_dir.exists():
            self.load()
        if "training" in self.parts:
            self.train()
        if "start-up" in self.parts:
            self.start()
        for processes in self.processes if "pages" in self.parts else ():
            with self.ours.serving(processes=processes) as server:
                time.sleep(server.start_seconds)  # so far, only the quickest process is known ready
                self.pages(server, f"{PAGES_A_SECOND} pages a second, --workers {processes}")
        if "backup" in self.parts:
            self.note("backup", self.ours.run("backup", "backup.gz"))
        if "expiry" in self.parts:
            expiring = [sys.executable, "-m", "benchmarks.browsing.upkeep"]
            self.note("expiry of every view", self.ours.run(program=expiring))
        if "migration" in self.parts:
            url = self.server.new_database() if self.server else f"sqlite:///{self.folder}/old.db"
            fill_first_schema(url, self.log)
            self.note("migration", Stack(self.folder / "old", database_url=url).run("migrate"))
        return self.runs

    def note(self, name, ours, usual=None):
        self.runs[name] = ours
        row(name, ours, usual or "", usual and usual.seconds / ours.seconds)

    def beside(self, *arguments):
        return self.usual.run(*arguments) if "usual" in self.parts else None

    def load(self):
        self.ours.run("migrate")
        if (catalogue := self.log.catalogue()) is not None:
            catalogue.to_csv(self.folder / "products.csv", index=False)
            self.ours.run("import", self.folder / "products.csv")
        self.log.write(file := self.folder / "events.csv")
        self.note("import", self.ours.run("import", file), self.beside("import", file))
        file.unlink()
        if not self.server:
            stored = sum(each.stat().st_size for each in self.ours.folder.rglob("alsobought.db*"))
            row("stored for each event", f"{stored / self.log.events:.0f} bytes")

    def train(self):
        first, usual = self.ours.run("train"), self.beside("train")
        self.note("first training", first, usual)
        coming = self.log.coming(self.log.events // 1_000, seed=0)
        lines = ("user_id,product_id,type", *map(",".join, coming))
        (file := self.folder / "more.csv").write_text("\n".join(lines))
        self.ours.run("import", file)
        self.note("routine retraining", self.ours.run("train"), usual)

    def start(self):
        with self.ours.serving() as server:
            self.note("start-up", Run(server.start_seconds, server.megabytes()))
            with self.ours.serving() as second:
                row("a second API process", f"{second.own_megabytes():,.0f} MB")

    def pages(self, server, title):
        """The worker shares the visitors' core, since on two cores it would find none free."""

        def spell(seconds):
            coming = self.log.coming(PAGES_A_SECOND * seconds, seed=int(time.time()))
            return server.traffic(coming, PAGES_A_SECOND)

        def show(name, spells):
            for calls in spells[0]:
                ms = np.concatenate([each[calls] for each in spells])
                shown = "median {:.1f}, p99 {:.1f}, slowest {:.0f} ms"
                row(f"{name}: {calls}", shown.format(*np.percentile(ms, [50, 99, 100])))

        show(title, [spell(self.seconds)])
        with self.ours.started("worker", prefix=on_core(-1)):
            version, spells = server.model()["version"], []
            server.client.post("/v1/train").raise_for_status()
            while server.model()["version"] == version and len(spells) < MOST_SPELLS:
                spells.append(spell(SPELL_SECONDS))
            seconds = len(spells) * SPELL_SECONDS
            show(f"the same for {seconds} s, through a retraining and its swap", spells)
            assert server.model()["version"] > version, "the pages ended before the swap"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sizes", nargs="*", type=int, default=[10**6, 10**7], metavar="EVENTS")
    parser.add_argument("--parts", default=",".join(PARTS))
    parser.add_argument("--database", choices=["sqlite", *SERVERS], default="sqlite")
    parser.add_argument("--visits", type=Path, help="events whose users are visits")
    parser.add_argument("--seconds", type=int, default=60, help="of pages")
    parser.add_argument("--processes", type=int, nargs="+", default=[2], help="that serve pages")
    parser.add_argument("--keep", type=Path, help="a folder in which SQLite shops are kept")
    options = parser.parse_args()
    if options.keep and (options.database != "sqlite" or USING_UP & {*options.parts.split(",")}):
        parser.error("--keep needs SQLite, and --parts without expiry and migration")
    runs = defaultdict(list)
    for size in options.sizes:
        print(f"\n| {size:,} events | ours | usual stack | ratio |\n|---|---|---|---|")
        kind = SERVERS.get(options.database)
        with (
            tempfile.TemporaryDirectory() as temporary,
            kind(durable=True) if kind else nullcontext() as server,
        ):
            folder = Path(options.keep or temporary).absolute() / str(size)
            life = Life(folder, BrowsingLog(size, options.visits), server, options)
            for name, run in life.run().items():
                runs[name].append(run)
    if len(options.sizes) > 1:
        print("\n| from the first size to the last | time | memory |\n|---|---|---|")
        for name, (first, *_, last) in runs.items():
            growth = last.seconds / first.seconds, last.megabytes / first.megabytes
            print("| {} | {:.1f}× | {:.1f}× |".format(name, *growth))


if __name__ == "__main__":
    main()
