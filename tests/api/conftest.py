import pytest

from tests.api.harness import Api


@pytest.fixture
def api(tmp_path):
    """An empty service on SQLite."""
    with Api(tmp_path) as api:
        yield api


@pytest.fixture
def any_api(tmp_path, database_url):
    """An empty service on each kind of database."""
    with Api(tmp_path, database_url=database_url) as api:
        yield api
