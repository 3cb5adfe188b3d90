"""A throwaway nginx on loopback."""

import subprocess
from contextlib import contextmanager

from tests.conftest import require
from tests.databases import eventually, is_listening, program

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {{ {server} }}
}}
"""


@contextmanager
def nginx(folder, port, server):
    """`server` is the inside of a server block that listens on `port`."""
    require("nginx")
    (folder / "nginx.conf").write_text(CONFIGURATION.format(server=server))
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: is_listening(port))
            yield
        finally:
            process.terminate()
