import pytest

from tests.hosting.host import Host


@pytest.fixture
def host(tmp_path, owners_url):
    """An installation on each kind of database, whose user is no administrator."""
    with Host(tmp_path / "host", owners_url) as made:
        yield made


@pytest.fixture
def local(tmp_path):
    """An installation on SQLite, for what does not depend on the database."""
    with Host(tmp_path / "local") as made:
        yield made
