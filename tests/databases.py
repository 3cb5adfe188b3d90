"""Throwaway PostgreSQL and MariaDB servers on loopback."""

import contextlib
import glob
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from app.domain.errors import Unavailable
from app.store.database import Database, parse_url

SEARCH_PATH = os.pathsep.join(
    [os.environ["PATH"], "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"))]
)
# Neither server runs as root.
USER = "nobody" if os.geteuid() == 0 else None


def program(name):
    return shutil.which(name, path=SEARCH_PATH)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=30, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(pause)
    return value


class Server:
    """`durable=False` skips the disk flushes, which only a crash of the server would miss."""

    def __init__(self, durable=False):
        self.durable = durable
        self.folder = Path(tempfile.mkdtemp(prefix="alsobought-db-"))
        self.port = free_port()
        if USER:
            shutil.chown(self.folder, USER)
        subprocess.run(
            self.setup_command(), user=USER, cwd=self.folder, check=True, capture_output=True
        )
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.run_command(), user=USER, cwd=self.folder, stdout=log, stderr=log
            )
        eventually(self._answers, 60, 0.05)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(Unavailable):
            self.execute("SELECT 1")
            return True

    def execute(self, sql):
        with Database(parse_url(self.url(self.own_database))) as admin, admin.session() as session:
            session.cursor.execute(sql)

    def new_database(self):
        """The URL of an empty database."""
        name = f"shop_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Postgres(Server):
    needs = "initdb"
    own_database = "postgres"
    stop_signal = signal.SIGINT

    def url(self, database):
        return f"postgres://shop@127.0.0.1:{self.port}/{database}"

    def setup_command(self):
        return [program("initdb"), "-D", "data", "-U", "shop", "-A", "trust", "-E", "UTF8", "-N"]

    def run_command(self):
        return [
            *(program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)),
            *("-k", str(self.folder), "-c", f"fsync={'on' if self.durable else 'off'}"),
        ]


class Mariadb(Server):
    needs = "mariadbd"
    own_database = "mysql"
    stop_signal = signal.SIGTERM

    def url(self, database):
        return f"mysql://root@127.0.0.1:{self.port}/{database}"

    def _options(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=32M"]

    def setup_command(self):
        open_root = "--auth-root-authentication-method=normal"
        return [program("mariadb-install-db"), *self._options(), open_root, "--skip-test-db"]

    def run_command(self):
        return [
            *(program("mariadbd"), *self._options(), "--bind-address=127.0.0.1"),
            *(f"--port={self.port}", f"--socket={self.folder}/socket"),
            f"--innodb-flush-log-at-trx-commit={1 if self.durable else 2}",
        ]


SERVERS = {"postgresql": Postgres, "mariadb": Mariadb}
