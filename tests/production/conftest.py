import pytest

from tests.api.harness import Api
from tests.databases import SERVERS, Sqlite
from tests.production.traffic import orders


@pytest.fixture(params=["sqlite", *SERVERS])
def server(request, database_server):
    if request.param == "sqlite":
        with Sqlite() as files:
            yield files
    else:
        yield database_server(request.param)


@pytest.fixture
def url(server):
    return server.new_database()


@pytest.fixture
def shop(tmp_path, url):
    """The service in this process, with a tiny shop's orders, on each kind of database."""
    with Api(tmp_path / "first", database_url=url) as api:
        api.post("events", orders())
        yield api
