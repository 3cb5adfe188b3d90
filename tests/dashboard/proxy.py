"""nginx with the supplied configuration and a certificate of its own, in front of a service."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import require
from tests.databases import free_port
from tests.nginx import nginx

ROOT = "/alsobought"
SUPPLIED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
TLS = "ssl_certificate cert.pem; ssl_certificate_key key.pem;"


@contextmanager
def tls_proxy(folder, service):
    """Gives the proxy's address."""
    require("openssl")
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=shop -keyout key.pem -out cert.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    port, location = free_port(), SUPPLIED.read_text().replace("http://127.0.0.1:8080", service.url)
    with nginx(folder, port, f"listen 127.0.0.1:{port} ssl; {TLS}\n{location}"):
        yield f"https://127.0.0.1:{port}"
