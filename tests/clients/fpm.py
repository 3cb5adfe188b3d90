"""PHP-FPM behind nginx on loopback, as a shop's host runs it."""

import glob
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import require
from tests.databases import eventually, free_port, is_listening, program
from tests.nginx import nginx

POOL = """
[global]
error_log = {folder}/fpm.log
[shop]
listen = 127.0.0.1:{port}
pm = static
pm.max_children = 3
clear_env = no
"""
SITE = """
listen 127.0.0.1:{port};
location / {{
    include /etc/nginx/fastcgi_params;
    fastcgi_param SCRIPT_FILENAME {script};
    fastcgi_pass 127.0.0.1:{pool_port};
}}
"""


@contextmanager
def fpm_site(folder, script, **environment):
    """Gives the address at which `script` answers every request."""
    # Debian puts the version into the program's name.
    name = Path(max(glob.glob("/usr/sbin/php-fpm*"), default="php-fpm")).name
    require(name)
    port, pool_port = free_port(), free_port()
    (folder / "fpm.conf").write_text(POOL.format(folder=folder, port=pool_port))
    command = [program(name), "--nodaemonize", "--allow-to-run-as-root", "-y", folder / "fpm.conf"]
    env = os.environ | {"no_proxy": "127.0.0.1"} | environment
    with subprocess.Popen(command, env=env) as pool:
        try:
            eventually(lambda: is_listening(pool_port))
            with nginx(folder, port, SITE.format(port=port, script=script, pool_port=pool_port)):
                yield f"http://127.0.0.1:{port}"
        finally:
            pool.terminate()
