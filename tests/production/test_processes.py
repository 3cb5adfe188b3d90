"""`serve` as an operator meets it: its children, signals, logs and metrics."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.databases import children, eventually
from tests.production.traffic import event, listed, ok, orders, served_model
from tests.service import Installation


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def refuses_connections(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return False
    return True


def trainers(service):
    return children(service.process.pid, "app.cli.trainer")


def test_a_dead_trainer_is_replaced_and_a_trainer_ends_with_its_parent(service):
    assert not children(service.process.pid)
    ok(service.client.post("/v1/events", json=orders()))
    (first,) = eventually(lambda: trainers(service))
    os.kill(first, signal.SIGKILL)
    heartbeat = service.installation.data_dir / "heartbeat"
    heartbeat.unlink(missing_ok=True)
    (second,) = eventually(lambda: set(trainers(service)) - {first})
    eventually(lambda: os.getpriority(os.PRIO_PROCESS, second) == 19)
    if sys.platform == "linux":
        eventually(lambda: Path(f"/proc/{second}/oom_score_adj").read_text() == "1000\n")
    eventually(heartbeat.exists, 120)
    assert service.client.get("/v1/status").json()["worker"]["alive"]
    ok(service.client.post("/v1/train"))
    last = eventually(lambda: trainers(service))
    service.process.kill()
    eventually(lambda: not any(map(is_running, last)), 120)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_idle_service_is_one_process_without_the_libraries_of_other_work(service):
    ok(service.client.post("/v1/events", json=orders()))
    eventually(lambda: served_model(service.client), 600, 0.1)
    assert listed(service.client, "recommendations", user_id="customer-1")
    eventually(lambda: not children(service.process.pid))
    mapped = Path(f"/proc/{service.process.pid}/maps").read_text()
    assert not re.findall("scipy/sparse|scipy/linalg|duckdb", mapped)


def test_sigterm_lets_a_write_in_flight_finish_and_leaves_no_process(service):
    ok(service.client.post("/v1/events", json=orders()))
    eventually(lambda: trainers(service))
    body = json.dumps(event("ada", "mug")).encode()
    head = f"POST /v1/events HTTP/1.1\r\nHost: shop\r\nX-API-Key: {service.key}\r\n"
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(
            f"{head}Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        started = children(service.process.pid)
        service.process.terminate()
        eventually(lambda: refuses_connections(service.port))
        connection.sendall(body)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
    assert service.process.wait(120) == 0
    assert not any(map(is_running, started))
    assert "ada,mug" in service.installation.run("export", "events").stdout.replace(",,", ",")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two API processes behind one port."""
    host = Installation(tmp_path_factory.mktemp("pair"), log_level="debug")
    with host.serve("--workers", 2, "--no-worker") as service:
        yield service


def api_processes(service):
    def found():
        lines = re.findall(r"^\{.*startup complete.*", service.log.read_text(), re.M)
        return len(lines) == 2 and [json.loads(line)["pid"] for line in lines]

    return eventually(found, 180)


def ask_alone(service, pid, path):
    """The other process is paused, so this one must accept the connection."""
    (other,) = set(api_processes(service)) - {pid}
    os.kill(other, signal.SIGSTOP)
    try:
        return httpx.get(service.url + path, headers={"X-API-Key": service.key}, trust_env=False)
    finally:
        os.kill(other, signal.SIGCONT)


def test_metrics_sum_all_processes_whichever_one_is_scraped(pair):
    pids = api_processes(pair)
    for pid in (*pids, pids[0]):
        ok(ask_alone(pair, pid, "/v1/similar?product_id=mug"))
    for pid in pids:
        families = text_string_to_metric_families(ask_alone(pair, pid, "/metrics").text)
        found = {
            sample.name: sample.value
            for family in families
            for sample in family.samples
            if sample.labels.get("route", "/v1/similar") == "/v1/similar"
        }
        assert found["alsobought_requests_total"] == 3
        assert found["alsobought_request_duration_seconds_count"] == 3
        assert {"alsobought_feed_lag_seconds", "alsobought_events"} <= set(found)


def test_logs_are_json_and_neither_they_nor_metrics_hold_an_id_or_a_key(pair):
    client, user_id = pair.client, "private-user"
    client.post("/v1/events", json=event(user_id, "mug"))
    client.post("/v1/events", json={"email": "private@example.com", "type": "wrong"})
    client.get("/v1/recommendations", params={"user_id": user_id})
    client.get(f"/v1/users/{user_id}", headers={"X-API-Key": "private-key"})
    client.get(f"/no/such/{user_id}")
    client.delete(f"/v1/users/{user_id}")
    with socket.create_connection(("127.0.0.1", pair.port)) as connection:
        connection.sendall(b"GET /v1/users/private user HTTP/1.1\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 400")
    log = pair.log.read_text()
    for text in (log, client.get("/metrics").text):
        assert "private" not in text
        assert pair.key not in text
    entries = [line for line in log.splitlines() if not re.match("(Store|Dashboard|API):", line)]
    assert entries
    assert all({"time", "level", "message"} <= set(json.loads(line)) for line in entries)


def test_a_key_is_stored_only_as_a_hash_and_works_until_it_is_revoked(pair):
    host = pair.installation
    key = host.run("keys", "create", "--scope", "read", "--name", "storefront").stdout.strip()

    def status(path):
        return pair.client.get(path, headers={"X-API-Key": key}).status_code

    eventually(lambda: status("/v1/popular") == 200)
    assert status("/v1/status") == 403
    files = list(host.data_dir.glob("alsobought.db*"))
    assert any(b"storefront" in file.read_bytes() for file in files)
    assert not any(key.encode() in file.read_bytes() for file in files)
    key_id, scope, _, name = host.run("keys", "list").stdout.splitlines()[1].split()
    assert (scope, name) == ("read", "storefront")
    host.run("keys", "revoke", key_id)
    eventually(lambda: status("/v1/popular") == 401)
