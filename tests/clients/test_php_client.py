import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.api.harness import KEY
from tests.clients.many_stores import many_stores
from tests.conftest import require

ROOT = Path(__file__).parents[2]
CLIENT = ROOT / "clients" / "php"


def run(*command, cwd, **environment):
    require(command[0])
    env = os.environ | {"no_proxy": "127.0.0.1"} | environment
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def phpunit(suite, **settings):
    environment = {f"ALSOBOUGHT_TEST_{name.upper()}": value for name, value in settings.items()}
    return run("phpunit", "--testsuite", suite, cwd=CLIENT, **environment)


def test_the_client_copes_with_services_that_refuse_hang_and_fail():
    require("gcc")
    assert "\nOK (" in phpunit("mocks")


def test_the_client_works_with_the_real_service(start_service):
    service = start_service("first")
    assert "\nOK (" in phpunit("service", url=service.url, key=service.key)


def test_sync_keeps_the_real_service_in_step_with_a_shop(tmp_path, shop_dsn):
    with many_stores(tmp_path) as url:
        report = phpunit("sync", url=url, key=KEY, dsn=shop_dsn)
    assert "\nOK (" in report


def test_composer_installs_the_client_from_a_git_url(tmp_path):
    repository, shop = tmp_path / "repository", tmp_path / "shop"
    shutil.copytree(CLIENT, repository / "clients" / "php")
    shutil.copy(ROOT / "composer.json", repository)
    run("git", "init", "--initial-branch=main", cwd=repository)
    run("git", "add", ".", cwd=repository)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run("git", *author, "commit", "--message=Client", cwd=repository)
    shop.mkdir()
    sources = [{"type": "vcs", "url": repository.as_uri()}, {"packagist.org": False}]
    wanted = {"repositories": sources, "require": {"alsobought/client": "dev-main"}}
    (shop / "composer.json").write_text(json.dumps(wanted))

    run("composer", "install", "--no-interaction", cwd=shop, COMPOSER_HOME=str(tmp_path / "home"))

    code = r'require "vendor/autoload.php"; echo (new Alsobought\Sync\Messages())->keyHelp();'
    assert "keys create" in run("php", "-r", code, cwd=shop)
