"""deploy/Caddyfile on loopback, with a certificate from a throwaway authority."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.databases import eventually, free_port, is_listening, program

CADDYFILE = Path(__file__).parents[1] / "deploy/Caddyfile"
ON_LOOPBACK = """admin off
	default_bind 127.0.0.1
	local_certs
	skip_install_trust
	auto_https disable_redirects"""


@contextmanager
def caddy(folder, service_port):
    """Yields its port, and the file of its authority. It logs to `caddy.log`."""
    port, text = free_port(), CADDYFILE.read_text()
    assert "admin off" in text, "ON_LOOPBACK must take its place, or a real authority is asked"
    text = text.replace("admin off", ON_LOOPBACK).replace("api:8080", f"127.0.0.1:{service_port}")
    (folder / "Caddyfile").write_text(text)
    env = {"HOME": str(folder), "ALSOBOUGHT_DOMAIN": f"localhost:{port}"}
    data, command = folder / ".local/share/caddy", [program("caddy"), "run"]
    with (
        (folder / "caddy.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=env, stderr=log) as process,
    ):
        try:
            eventually(lambda: is_listening(port) and "obtained" in Path(log.name).read_text())
            yield port, data / "pki/authorities/local/root.crt"
        finally:
            process.terminate()
