import os
import subprocess
from pathlib import Path

from tests.conftest import require

CLIENT = Path(__file__).parents[2] / "clients" / "php"


def phpunit(suite, **environment):
    require("phpunit")
    result = subprocess.run(
        ["phpunit", "--testsuite", suite],
        cwd=CLIENT,
        env=os.environ | {"no_proxy": "127.0.0.1"} | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    return result.stdout + result.stderr


def test_the_client_copes_with_services_that_refuse_hang_and_fail():
    report = phpunit("mocks")
    assert "\nOK (" in report, report


def test_the_client_works_with_the_real_service(service):
    report = phpunit("service", ALSOBOUGHT_TEST_URL=service.url, ALSOBOUGHT_TEST_KEY=service.key)
    assert "\nOK (" in report, report
