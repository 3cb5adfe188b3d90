import pytest

from app.domain.events import Event, Kind
from app.domain.users import Erasure
from app.store import scrubbing
from app.store.apply import apply
from app.store.database import Database, parse_url
from app.store.migrate import migrate


@pytest.fixture
def large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(scrubbing, "MOST_BYTES_RUNNING", 0)
    with Database(parse_url(f"sqlite:///{tmp_path}/shop.db")) as database:
        migrate(database)
        apply(database, [Event("ada", "tea", Kind.VIEW), Erasure("ada")])
        yield database


def is_due(database):
    with database.session() as session:
        return bool(session.cursor.execute("SELECT scrub_due FROM write_lock").fetchone()[0])


@pytest.mark.parametrize("cause", ["quiet", "overdue"])
def test_a_large_file_is_rewritten_without_a_restart(large_file, monkeypatch, cause):
    rewriter = scrubbing.Rewriter(large_file)
    for product in "cup", "pot":
        apply(large_file, [Event("bob", product, Kind.VIEW)])
        rewriter.step()
        assert is_due(large_file)

    if cause == "overdue":
        monkeypatch.setattr(scrubbing, "LONGEST_WAIT", 0)
        apply(large_file, [Event("bob", "jug", Kind.VIEW)])
    rewriter.step()

    assert not is_due(large_file)
