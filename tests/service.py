"""The installed command and a running service, driven from outside."""

import os
import secrets
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import httpx
from typer.testing import CliRunner

from app.cli.main import cli
from tests.databases import eventually, free_port

COMMAND = [sys.executable, "-P", "-m", "app"]


class Installation:
    """One DATA_DIR and its settings, given without their prefix."""

    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.key = settings.pop("api_key", secrets.token_hex(16))
        settings = {"data_dir": self.data_dir, "api_key": self.key} | settings
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("ALSOBOUGHT_")} | {
            f"ALSOBOUGHT_{k.upper()}": str(v) for k, v in settings.items() if v is not None
        }

    def run(self, *arguments, check=True, **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            **options,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def invoke(self, *arguments):
        """Runs the command here. A new process would spend seconds on loading the kernels."""
        with chdir(self.folder), patch.dict(os.environ, self.env, clear=True):
            done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return done

    def run_in_process(self, *arguments):
        return self.invoke(*arguments).stdout

    def load(self, table):
        """Import a pandas table."""
        table.to_csv(self.folder / "table.csv", index=False)
        self.run("import", "table.csv")

    def start(self, *arguments, log="process.log", **options):
        with (self.folder / log).open("a") as sink:
            command = [*COMMAND, *map(str, arguments)]
            streams = {"stdout": sink, "stderr": sink}
            return subprocess.Popen(command, env=self.env, cwd=self.folder, **streams | options)

    def serve(self, *arguments, **options):
        return Service(self, *arguments, **options)


class Service:
    """`alsobought serve`, ready. `client` sends the admin key."""

    def __init__(self, installation, *arguments, port=None, **options):
        self.installation, self.key = installation, installation.key
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = installation.folder / f"serve-{self.port}.log"
        self.process = installation.start(
            "serve", "--port", self.port, *arguments, log=self.log.name, **options
        )
        headers = {"X-API-Key": self.key} if self.key else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=30, trust_env=False)
        try:
            eventually(self._is_ready, 180)
        except BaseException:
            self.stop()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.client.close()
        self.process.terminate()
        self.process.wait(30)

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.client.get("/readyz").is_success
        except httpx.TransportError:
            return False
