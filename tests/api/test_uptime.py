"""The manual's uptime check fails whenever the service needs a person."""

import re
from pathlib import Path

from app.store import lease

MANUAL = Path(__file__).parents[2] / "docs/operations/monitoring.md"


def test_the_advised_check_fails_with_no_worker_or_after_a_failed_training(api):
    path = re.search(r"curl --fail http://127.0.0.1:8080(\S+)", MANUAL.read_text())[1]

    def check():
        answer = api.client.get(path, headers={"X-API-Key": ""})
        return answer.status_code, answer.json().get("detail", "").split(",")[0]

    assert check() == (503, "no worker is running")
    assert api.get("status")["worker"]["alive"] is False
    lease.beat(api.database)
    assert check() == (200, "")
    lease.note_outcome(api.database, "out of memory")
    assert check() == (503, "the last training failed")
    lease.note_outcome(api.database, None)
    api.client.app.state.host.main.service.failing_tasks.add("loading the model")
    assert check() == (503, "loading the model is failing")
