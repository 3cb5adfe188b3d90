"""Hosted shops behind the proxy that deploy/tls.yml adds."""

import re
import ssl
from contextlib import suppress

import httpx

from tests.caddy import CADDYFILE, caddy
from tests.conftest import require
from tests.databases import eventually
from tests.production.test_compose import resolved
from tests.production.traffic import event, ok
from tests.service import Installation


def test_compose_publishes_the_proxy_and_keeps_the_api_on_loopback(tmp_path):
    files = "COMPOSE_FILE=docker-compose.yml:deploy/tls.yml"
    services = resolved(tmp_path, files, "ALSOBOUGHT_DOMAIN=lists.example")["services"]
    proxy, (api_port,) = services["proxy"], services["api"]["ports"]
    assert proxy["environment"] == {"ALSOBOUGHT_DOMAIN": "lists.example"}
    assert [each["published"] for each in proxy["ports"]] == ["80", "443"]
    assert proxy["volumes"][0]["source"] == str(tmp_path / "deploy" / CADDYFILE.name)
    assert api_port["host_ip"] == "127.0.0.1"


def test_a_hosted_shop_works_through_the_proxy_which_logs_no_key_or_id(tmp_path):
    require("caddy")
    host = Installation(tmp_path, domain="lists.example")
    host.run_in_process("shops", "add", "tea")
    made = host.run_in_process("--shop", "tea", "keys", "create", "--scope", "admin")
    key = re.search(r"ab_\w+", made)[0]
    with host.serve("--no-worker") as service, caddy(tmp_path, service.port) as (port, authority):
        url, trust = f"https://localhost:{port}/shops/tea", ssl.create_default_context()
        trust.load_verify_locations(authority)
        options = {"headers": {"X-API-Key": key}, "timeout": 30, "trust_env": False}
        with httpx.Client(base_url=url, verify=trust, **options) as client:

            def is_ready():
                with suppress(httpx.ConnectError):
                    return client.get("/readyz").is_success

            eventually(is_ready)
            assert f"{url}/v1/events" in client.get("/").text
            ok(client.post("/v1/events", json=event("ada/lovelace", "mug")))
            assert ok(client.get("/v1/users/ada%2Flovelace"))["user_id"] == "ada/lovelace"
            assert "secure" in client.get("/sign-in").headers["set-cookie"].lower()
            service.stop()
            assert client.get("/v1/users/lovelace").status_code == 502
    log = (tmp_path / "caddy.log").read_text()
    assert "connection refused" in log
    assert key not in log
    assert "lovelace" not in log
