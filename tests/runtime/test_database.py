import asyncio
import os
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import temporary_settings
from prefect.states import Completed
from processes import recorded

from tenfold.flows import check
from tenfold.runtime.prefect_internals import trim_database
from tenfold.runtime.server import database
from tenfold.runtime.server.launch import own_server
from tenfold.runtime.state import StateFolder


def state_in(root):
    root.mkdir(exist_ok=True)
    state = StateFolder(root / ".tenfold")
    state.create()
    return state


def execute(state, script):
    with closing(sqlite3.connect(state.database)) as connection:
        connection.executescript(script)


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A cache, and five flow runs, after three first starts at once in two projects."""
    base = tmp_path_factory.mktemp("first")
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("XDG_CACHE_HOME", str(base))
        states = [state_in(base / name) for name in "aab"]
        servers = [stack.enter_context(own_server(state)) for state in states]
        first, _, _ = [server.address for server in servers]
        with SyncPrefectClient(first, auth_string=states[0].read_secret()) as client:
            ids = [str(client.create_flow_run(check, state=Completed()).id) for _ in range(5)]
    return base, ids


@pytest.fixture
def prepare(used, monkeypatch):
    """Prepares the database in this process, and gives the number of flow runs in it."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(used[0]))
    root = used[0] / "c"  # always the same, since Prefect keeps to a process's first database
    shutil.rmtree(root, ignore_errors=True)
    state = state_in(root)

    def prepare():
        asyncio.run(database.prepare_database(state))
        return recorded(root, "SELECT count(*) FROM flow_run")[0][0]

    prepare.state = state
    url = f"sqlite+aiosqlite:///{state.database}"
    with temporary_settings({"server.database.connection_url": url}):
        yield prepare


def test_a_new_project_gets_an_empty_copy_and_needs_no_migration(prepare, monkeypatch):
    monkeypatch.setattr(database, "migrate_database", None)
    assert prepare() == 0


@pytest.mark.parametrize("cache", ["damaged", "unwritable"])
def test_without_a_usable_cache_it_is_migrated_in_place(
    prepare, monkeypatch, tmp_path, used, cache
):
    async def migrate():
        execute(prepare.state, "CREATE TABLE flow_run (id); INSERT INTO flow_run VALUES (1)")

    monkeypatch.setattr(database, "migrate_database", migrate)
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull if cache == "unwritable" else str(tmp_path))
    [whole] = used[0].glob("tenfold/*.db")
    (tmp_path / "tenfold").mkdir()
    (tmp_path / "tenfold" / whole.name).write_bytes(whole.read_bytes()[:99_999])
    assert prepare() == 1


def test_a_damaged_database_is_set_aside(prepare):
    prepare.state.database.write_text("not a database" * 99)
    assert prepare() == 0
    assert prepare.state.database.with_suffix(".damaged").read_text().startswith("not a")


@pytest.mark.parametrize("newer", [False, True])
def test_another_prefect_s_database_is_migrated_or_if_newer_set_aside(prepare, newer):
    prepare()
    revision = "UPDATE alembic_version SET version_num = 'f00d';" * newer
    execute(prepare.state, f"{revision} PRAGMA user_version = 1")
    assert prepare() == 0
    assert prepare.state.database.with_suffix(".damaged").exists() == newer


def test_only_the_newest_runs_are_kept(prepare, used):
    base, ids = used
    shutil.copytree(base / "a/.tenfold", prepare.state.path, dirs_exist_ok=True)
    assert prepare() == 5
    asyncio.run(trim_database(kept_runs=2, kept_events=9))
    assert {row for (row,) in recorded(base / "c", "SELECT id FROM flow_run")} == set(ids[-2:])
