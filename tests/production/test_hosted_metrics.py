"""API processes sum their metrics in files that all shops share."""

import re

import httpx

from tests.databases import eventually
from tests.service import Installation

CALLS = {"": 3, "/shops/tea": 12, "/shops/tea-2": 0}
SIMILAR = r'^alsobought_\w+_(?:total|count)\{.*route="/v1/similar".*\} (.+)'


def test_with_two_processes_each_shop_counts_only_its_own_calls(tmp_path):
    host = Installation(tmp_path)
    for name in "tea", "tea-2":
        host.run_in_process("shops", "add", name)
    key = re.search(r"ab_\w+", host.run_in_process("keys", "create", "--scope", "operator"))[0]
    with host.serve("--no-worker", "--workers", 2) as service:

        def get(path):
            """On a connection of its own, which either process may take."""
            url, headers = service.url + path, {"X-API-Key": key}
            return httpx.get(url, headers=headers, timeout=30, trust_env=False)

        for root, calls in CALLS.items():
            eventually(lambda root=root: get(f"{root}/readyz").is_success)
            for _ in range(calls):
                assert get(f"{root}/v1/similar?product_id=1").is_success
        for root, calls in list(CALLS.items()) * 4:
            text = get(f"{root}/metrics").text
            assert re.findall(SIMILAR, text, re.M) == ([f"{calls}.0"] * 2 if calls else [])
            assert "store=" not in text
            assert len(re.findall("^alsobought_feed_lag_seconds", text, re.M)) == 1
