import pytest

from clients.build import build
from tests.clients.php_site import unpack
from tests.clients.woocommerce.harness import Shop


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return build("woocommerce", tmp_path_factory.mktemp("plugin"))


@pytest.fixture(scope="session")
def plugin(archive):
    return unpack(archive)


@pytest.fixture
def shop(plugin, tmp_path, shop_dsn):
    shop = Shop(plugin, tmp_path, shop_dsn)
    yield shop
    shop.stop()


@pytest.fixture
def service(start_service):
    return start_service("woocommerce")
