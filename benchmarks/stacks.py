"""Running and measuring each stack from outside: the server on one core, the load on another."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

import httpx

from app.store.database import parse_url
from tests.databases import children, eventually, free_port
from tests.service import COMMAND, Installation

HERE = Path(__file__).parent
KEY = "a-key-for-the-benchmarks"
CORES = sorted(os.sched_getaffinity(0))
SERIALS = count()


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str = ""

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


class Load(NamedTuple):
    rate: float
    p50: float
    p99: float

    def __str__(self):
        return f"{self.rate:,.0f}/s ({self.p50:.2f}, {self.p99:.1f} ms)"


def on_core(place):
    return ["taskset", "-c", str(CORES[place])]


def never_cached(paths):
    """Each request excludes another unknown product, so no answer can come from our cache."""
    return [f"{paths[n % len(paths)]}&exclude=x{next(SERIALS)}" for n in range(100_000)]


class Stack:
    """Ours, or with `usual` the usual stack, in its own folder."""

    def __init__(self, folder, *, usual=False, database_url=None):
        self.key = KEY
        self.name = "usual" if usual else "ours"
        self.installation = Installation(folder, api_key=KEY, database_url=database_url)
        self.folder, self.command = self.installation.folder, COMMAND
        self.env = self.installation.env | {"PYTHONPATH": str(HERE.parent)}
        if usual:
            url = parse_url(database_url or f"sqlite:///{self.folder}/usual.db")
            self.command = [sys.executable, "-m", "benchmarks.usual_stack"]
            self.env |= {
                "USUAL_DATABASE_URL": url.render_as_string(hide_password=False),
                "USUAL_KEY": KEY,
                "OPENBLAS_NUM_THREADS": "1",
            }

    def run(self, *arguments, program=None):
        """Wall time and peak memory of a whole command, which may use every core."""
        # GNU time reports the command's own peak. Ours, inherited through fork, would hide it.
        peak = self.folder / "peak"
        command = ["time", "-f", "%M", "-o", peak, *(program or self.command), *arguments]
        started = time.perf_counter()
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, stdout=subprocess.PIPE, check=True
        )
        seconds = time.perf_counter() - started
        return Run(seconds, int(peak.read_text()) / 1024, done.stdout.decode())

    @contextlib.contextmanager
    def started(self, *arguments, prefix=()):
        with (self.folder / "log").open("a") as log:
            command = [*prefix, *self.command, *arguments]
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log
            )
        try:
            yield process
        finally:
            process.terminate()
            process.wait()

    @contextlib.contextmanager
    def serving(self, command="serve", processes=1):
        """One process has a core to itself. More share every core with the load."""
        port = str(free_port())
        ours = ["--port", port, "--no-worker", "--workers", str(processes)]
        options = [port] if self.name == "usual" else ours
        prefix = on_core(0) if processes == 1 else ()
        started = time.perf_counter()
        with self.started(command, *options, prefix=prefix) as process:
            server = Server(self, f"http://127.0.0.1:{port}", process.pid)
            eventually(server.is_ready, 600, 0.05)
            server.start_seconds = time.perf_counter() - started
            yield server


class Server:
    def __init__(self, stack, url, pid):
        self.stack, self.url, self.pid = stack, url, pid
        self.client = httpx.Client(base_url=url, headers={"X-API-Key": stack.key}, trust_env=False)

    def is_ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self.client.get("/readyz").is_success

    def model(self):
        return self.client.get("/v1/status", timeout=60).json()["model"]

    def megabytes(self, field="Rss"):
        """Of the server with all its processes."""
        counts = ""
        for pid in self.pid, *children(self.pid):
            with contextlib.suppress(OSError):  # A training may just have ended.
                counts += Path(f"/proc/{pid}/smaps_rollup").read_text()
        return sum(map(int, re.findall(rf"^{field}: +(\d+)", counts, re.MULTILINE))) / 1024

    def processor_seconds(self):
        """Of the server, with the child processes that have ended."""
        ticks = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def load(self, lines, seconds, *, connections=32, keep_alive=True, pause_ms=0):
        headers = [f"X-API-Key: {self.stack.key}", "Content-Type: application/json"]
        headers += [] if keep_alive else ["Connection: close"]
        options = [
            f"-c{connections}",
            f"-d{seconds}s",
            "-t1",
            "--timeout=30s",
            f"-s{HERE}/load.lua",
        ]
        options += [f"-H{header}" for header in headers]
        output = self._client("wrk", *options, self.url, "--", self._file(lines), str(pause_ms))
        *figures, errors = map(float, output.rpartition("result ")[2].split())
        if errors:
            raise RuntimeError(f"{self.stack.name} failed {errors:.0f} requests:\n{output}")
        return Load(*figures)

    def own_megabytes(self):
        """What no other process shares, which is what one more process costs."""
        return self.megabytes("Private_Dirty") + self.megabytes("Private_Clean")

    def page_ms(self, visits, *, with_view):
        file = self._file(map("\t".join, visits))
        arguments = self.stack.name, self.url, KEY, file, str(int(with_view))
        return float(self._client("php", HERE / "page.php", *arguments))

    def traffic(self, events, rate):
        """Visit a page for each of these events, `rate` a second. Gives each call's time in ms."""
        file = self._file(map("\t".join, events))
        arguments = self.url, KEY, file, str(rate)
        return json.loads(self._client(sys.executable, HERE / "traffic.py", *arguments))

    def _file(self, lines):
        file = self.stack.folder / "requests"
        file.write_text("".join(f"{line}\n" for line in lines))
        return file

    def _client(self, *command):
        return subprocess.run(
            [*on_core(-1), *command], capture_output=True, text=True, check=True
        ).stdout
