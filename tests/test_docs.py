"""Each page's snippets run in order, in a new project."""

import ast
import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tenfold
from tenfold.config.project import parse_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)


def blocks(page, *languages):
    return [block for block in BLOCK.findall(page.read_text("utf-8")) if block[0] in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python", "sh")
def test_the_snippets_run(bench, prefect_server, page):
    bench.cli("init")
    shell = "__import__('subprocess').run(['sh', '-ec', {!r}], check=True)\n"
    steps = [
        shell.format(code) if kind == "sh" else code for kind, code in blocks(page, "python", "sh")
    ]
    script = bench.write("snippets.py", "".join(steps))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, script],
        cwd=bench.root,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pages_with("toml")
def test_the_settings_are_valid(page):
    for _, text in blocks(page, "toml"):
        assert parse_settings(text) != parse_settings("")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_stub_and_the_lazy_names_agree():
    stub = ast.parse(Path(tenfold.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    assert {name.name: node.module for node in imports for name in node.names} == tenfold._HOMES


def test_each_public_name_has_a_docstring_and_the_examples_run(bench, monkeypatch):
    bench.cli("init")
    monkeypatch.chdir(bench.root)
    runner, without = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE), set()
    for name in tenfold.__all__:
        text = getattr(tenfold, name).__doc__
        test = doctest.DocTestParser().get_doctest(text, {"tenfold": tenfold}, name, None, None)
        without |= set() if runner.run(test).attempted else {name}
    assert runner.failures == 0
    assert without == {"ChecksFailedError", "Model", "Result", "TenfoldError"}
