import shutil

import pytest

from tests.api.harness import Api
from tests.api.variety import fashion_shop


@pytest.fixture(scope="session")
def fashion_store(tmp_path_factory):
    with Api(folder := tmp_path_factory.mktemp("fashion")) as api:
        api.post("products", fashion_shop.catalogue())
        api.post("events", fashion_shop.events())
        api.train()
    return folder


@pytest.fixture(scope="module")
def shop(fashion_store, tmp_path_factory):
    """The trained fashion shop, for tests that leave its products and rules alone."""
    shutil.copytree(fashion_store, folder := tmp_path_factory.mktemp("shop"), dirs_exist_ok=True)
    with Api(folder) as api:
        yield api


@pytest.fixture
def own_shop(fashion_store, tmp_path):
    """A copy to change."""
    shutil.copytree(fashion_store, tmp_path, dirs_exist_ok=True)
    with Api(tmp_path) as api:
        yield api
