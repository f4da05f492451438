import logging
import re
import sys
import tomllib
from pathlib import Path

import pytest

import tenfold
from tenfold.errors import TenfoldError
from tenfold.runtime import prefect_internals
from tenfold.runtime.run_logs import forwarding_logs, without_secrets

PRIVATE = re.compile(r"^ *(from|import) prefect\.(server|flow_engine|events\.worker|\S*\b_)", re.M)


def test_prefect_s_internals_are_used_in_one_module_and_bounded():
    package = Path(tenfold.__file__).parent
    files = [*package.rglob("*.py"), *package.glob("flows/*.py"), *package.glob("tasks/*.py")]
    users = {file.name for file in files if PRIVATE.search(file.read_text("utf-8"))}
    assert users == {"prefect_internals.py"}
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    major, minor = map(int, prefect_internals.TESTED_VERSION.split("."))
    assert f"prefect>={major}.{minor},<{major}.{minor + 1}" in project["dependencies"]


def test_an_internal_that_has_moved_fails_loudly(monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect.events.worker", None)
    with pytest.raises(TenfoldError, match="Install `prefect=="):
        prefect_internals.deliver_events()


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (
            "reading postgresql://me:p@ss/w@db:5432/shop now",
            "reading postgresql://db:5432/shop now",
        ),
        ("'https://host/a.csv?X-Amz-Signature=abc' is gone", "'https://host/a.csv' is gone"),
        ("is ann@example.org there?", "is ann@example.org there?"),
    ],
)
def test_a_log_line_loses_its_secrets(line, shown):
    assert without_secrets(line) == shown


def test_forwarding_shows_the_user_s_own_handlers_nothing_new(caplog):
    log = logging.getLogger("tenfold.stages")
    with forwarding_logs(), forwarding_logs():
        assert log.isEnabledFor(logging.DEBUG)
        log.debug("progress")
        log.warning("trouble")
    assert (caplog.messages, log.isEnabledFor(logging.DEBUG)) == (["trouble"], False)
