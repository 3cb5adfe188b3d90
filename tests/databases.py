"""Throwaway databases on loopback, which can be stopped, crashed and frozen.

TEST_MYSQLD names the `mysqld` of Oracle's MySQL, which then takes MariaDB's place in every test.
TEST_SQL_MODE gives either server its `sql_mode`, such as ANSI.
"""

import contextlib
import glob
import os
import secrets
import shutil
import signal
import socket
import sqlite3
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
MYSQLD, SQL_MODE = os.environ.get("TEST_MYSQLD"), os.environ.get("TEST_SQL_MODE")


def program(name):
    return shutil.which(name, path=SEARCH_PATH)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=30, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(pause)
    return value


def children(pid, named="."):
    found = subprocess.run(["pgrep", "-P", str(pid), "-f", named], capture_output=True, text=True)
    return [int(each) for each in found.stdout.split()]


def administer(url, sql):
    with Database(parse_url(url)) as database, database.session() as session:
        session.cursor.execute(sql)
        return session.cursor.fetchall() if session.cursor.description else None


class Server:
    """`durable=False` skips the disk flushes, which only a power cut would miss."""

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
        # Nothing is worth saving, and a clean stop would first write it all out.
        self.process.send_signal(self.abort_signal)
        self.process.wait()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.run_command(), user=USER, cwd=self.folder, stdout=log, stderr=log
            )
        eventually(self._answers, 60, 0.05)

    def stopped(self, _url):
        return self._ended_by(self.stop_signal)

    def crashed(self, _url):
        return self._ended_by(self.abort_signal)

    @contextlib.contextmanager
    def _ended_by(self, number):
        self.process.send_signal(number)
        self.process.wait()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self, _url):
        """Connections stay open and get no answer, as when the server's disk hangs."""
        self.process.send_signal(signal.SIGSTOP)
        self._signal_children(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_children(signal.SIGCONT)
            self.process.send_signal(signal.SIGCONT)

    def _signal_children(self, number):
        for pid in children(self.process.pid):
            os.kill(pid, number)

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(Unavailable):
            self.execute("SELECT 1")
            return True

    def execute(self, sql):
        return administer(self.url(self.own_database), sql)

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"shop_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def new_user(self, url, connections=None, is_owner=False):
        """The same database's URL for a new user, who has no rights unless they own it."""
        user, database = f"user_{secrets.token_hex(6)}", parse_url(url).database
        self.create_user(user, connections, database if is_owner else None)
        return self.url(database, user)


class Postgres(Server):
    needs = "initdb"
    own_database = "postgres"
    stop_signal, abort_signal = signal.SIGINT, signal.SIGQUIT

    def url(self, database, user="shop"):
        return f"postgres://{user}@127.0.0.1:{self.port}/{database}"

    def create_user(self, user, connections, owned):
        self.execute(f"CREATE USER {user} CONNECTION LIMIT {connections or -1}")
        if owned:
            self.execute(f"ALTER DATABASE {owned} OWNER TO {user}")

    def setup_command(self):
        return [program("initdb"), "-D", "data", "-U", "shop", "-A", "trust", "-E", "UTF8", "-N"]

    def run_command(self):
        return [
            *(program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)),
            *("-k", str(self.folder), "-c", f"fsync={'on' if self.durable else 'off'}"),
            # A crash loses commits under this setting, unless our connections override it.
            *("-c", "synchronous_commit=off"),
        ]


class Mariadb(Server):
    needs = "mariadbd"
    own_database = "mysql"
    stop_signal, abort_signal = signal.SIGTERM, signal.SIGKILL
    small_log = "--innodb-log-file-size=32M"

    def url(self, database, user="root"):
        return f"mysql://{user}@127.0.0.1:{self.port}/{database}"

    def create_user(self, user, connections, owned):
        account = f"{user}@'127.0.0.1'"
        self.execute(f"CREATE USER {account} WITH MAX_USER_CONNECTIONS {connections or 0}")
        if owned:
            self.execute(f"GRANT ALL ON {owned}.* TO {account}")

    def _options(self):
        # A starting server clears out its temporary folder, so no two may share one.
        return [
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--tmpdir={self.folder}",
            self.small_log,
        ]

    def setup_command(self):
        open_root = "--auth-root-authentication-method=normal"
        return [program("mariadb-install-db"), *self._options(), open_root, "--skip-test-db"]

    def run_command(self):
        return [
            *(program(self.needs), *self._options(), "--bind-address=127.0.0.1"),
            *(f"--port={self.port}", f"--socket={self.folder}/socket"),
            f"--innodb-flush-log-at-trx-commit={1 if self.durable else 2}",
            *([f"--sql-mode={SQL_MODE}"] if SQL_MODE else []),
        ]


class Mysql(Mariadb):
    needs = MYSQLD
    small_log = "--innodb-redo-log-capacity=32M"

    def setup_command(self):
        return [self.needs, *self._options(), "--initialize-insecure"]

    def run_command(self):
        # It has no second port and no TLS, like the tests' MariaDB.
        unused = (
            "--loose-mysqlx=OFF",
            "--tls-version=",
            "--skip-log-bin",
            "--performance-schema=OFF",
        )
        return [*super().run_command(), *unused]


class Sqlite(tempfile.TemporaryDirectory):
    """Files, with a server's methods. Their outage is another program that holds the write lock."""

    def __enter__(self):
        return self

    def new_database(self):
        return f"sqlite:///{self.name}/shop_{secrets.token_hex(6)}.db"

    @contextlib.contextmanager
    def frozen(self, url):
        with contextlib.closing(sqlite3.connect(parse_url(url).database, timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    stopped = crashed = frozen


SERVERS = {"postgresql": Postgres, "mariadb": Mysql if MYSQLD else Mariadb}
