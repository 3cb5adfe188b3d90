"""Runs the calls of docs/walkthrough.md as a reader would, and holds them to the answers shown."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.conftest import require
from tests.databases import eventually
from tests.service import Installation

pytestmark = pytest.mark.slow

PAGE = Path(__file__).parents[2] / "docs" / "walkthrough.md"


def shortened(answer, like):
    if isinstance(like, dict):
        return {name: shortened(answer.get(name), value) for name, value in like.items()}
    if isinstance(like, list) and len(like) == len(answer):
        return list(map(shortened, answer, like, strict=True))
    return answer


@pytest.mark.parametrize("with_model", [False, True])
def test_the_walkthrough_gives_the_answers_that_it_shows(tmp_path, with_model):
    require("curl")
    blocks = re.findall(r"```sh\n(.*?)```\n(?:```json\n(.*?)```)?", PAGE.read_text(), re.DOTALL)
    (prelude, _), *steps = blocks
    assert len(steps) == 8
    with Installation(tmp_path).serve(*([] if with_model else ["--no-worker"])) as service:
        env = os.environ | {"URL": service.url, "KEY": service.key, "NO_PROXY": "127.0.0.1"}
        for calls, shown in steps:
            output = subprocess.check_output(["bash", "-ec", prelude + calls], env=env, text=True)
            *writes, last = map(json.loads, output.replace("}{", "}\n{").splitlines())
            assert all("accepted" in answer for answer in writes)
            expected = json.loads(shown or '{"accepted": 4}')
            assert shortened(last, expected) == expected, calls
            if with_model:
                eventually(lambda: service.client.get("/v1/popular").json()["model"], 180)
