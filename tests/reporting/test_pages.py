import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from workbench import customers, tastes

HOSTILE = [
    "<script>alert(1)</script>",
    "$x^$",
    "a|b",
    "=1+1",
    "[j](javascript:alert(1))",
    "日本語 ж",
]
# What sticks out of the page, unless it is in a box that scrolls; and labels outside their chart.
CLIPPED = """() => [...document.querySelectorAll('main *')].filter(element => {
    const own = element.getBoundingClientRect();
    if (element.tagName !== 'text')
        return !element.parentElement.closest('.scroll') && own.right > innerWidth + 1;
    const chart = element.closest('svg').getBoundingClientRect();
    return own.left < chart.left - 1 || own.right > chart.right + 1
        || own.bottom > chart.bottom + 1;
}).map(element => element.outerHTML.slice(0, 150))"""


def visit(browser, path):
    """The page's text, once it has proved sound on a desktop and on a phone."""
    for width in (1280, 375):
        page, events = browser.new_page(viewport={"width": width, "height": 800}), []
        for event in ("request", "console", "pageerror", "dialog"):
            page.on(event, lambda found, events=events: events.append(found))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert [getattr(event, "url", event) for event in events] == [path.as_uri()]
        assert page.evaluate(CLIPPED) == [], (path, width)
        assert page.locator("script, a[href^=javascript], [role=img][aria-label='']").count() == 0
        text = page.locator("body").text_content()
        page.close()
    return text


def test_each_examples_report_and_the_index(bench, browser):
    bench.cli("init")
    runs = bench.cli("run", "--json").json["datasets"]
    texts = {run["name"]: visit(browser, bench.root / run["report"]) for run in runs}
    for heading in (
        "Promoted",
        "Confusion matrix",
        "ROC curves",
        "The top five",
        "30 leaves",
        "lines 321",
    ):
        assert heading in texts["cleveland"]
    for heading in ("similarities compared", "long tail", "Synthetic page", "Related tags"):
        assert heading in texts["delicious"]
    zoo = bench.root / "data/raw/zoo.data"
    bench.write(zoo, "".join(zoo.read_text().splitlines(keepends=True)[:40]))
    failed = visit(browser, bench.root / bench.run("zoo", expect=1)["report"])
    assert "must have at least 100" in failed
    assert "Drift from the last accepted data" in failed
    assert "Failed its checks" in visit(browser, bench.root / "reports/index.html")


def markdown_text(bench):
    tokens = (
        MarkdownIt("commonmark")
        .enable("table")
        .parse(bench.cli("report", "--format", "markdown").out)
    )
    inline = [child for token in tokens for child in token.children or []]
    kinds = {token.type for token in [*tokens, *inline]}
    assert not kinds & {"html_inline", "html_block", "link_open", "image"}
    return "".join(token.content for token in inline)


def test_a_tables_text_stays_text(bench, browser):
    frame = customers().assign(
        label=lambda f: np.array(HOSTILE)[pd.qcut(f["spend"], 6, labels=False)]
    )
    frame = frame.assign(x=1, y=frame["age"] > 30, label=frame.pop("label")).set_axis(
        [*HOSTILE, "label"], axis=1
    )
    bench.configure("evaluate.folds = 3")
    run = bench.feed(frame)
    page, markdown = visit(browser, bench.root / run["report"]), markdown_text(bench)
    classes = json.loads(bench.cli("report", "--format", "json").out)["tables"]["classes"]
    assert {row["class"] for row in classes} == set(HOSTILE)
    assert [text for text in HOSTILE if text not in page or text not in markdown] == []
    rows = csv.DictReader(io.StringIO(bench.cli("predict", "d", "data.csv").out))
    assert {row["prediction"] for row in rows} == {*HOSTILE, "'=1+1"} - {"=1+1"}


def test_titles_tags_and_addresses_stay_text(bench, browser):
    frame = tastes(30, 6).drop(columns="rating")
    words = np.array(HOSTILE)[frame["item"]]
    bench.write(
        "r.csv", frame.assign(item=np.char.add("javascript:", words), title=words, tag=words)
    )
    page, markdown = visit(browser, bench.root / bench.run("r.csv")["report"]), markdown_text(bench)
    assert [text for text in HOSTILE if text not in page or text not in markdown] == []


@pytest.mark.parametrize(
    ("cell", "written"),
    [("-", "-"), ("+", "+"), ("-1.5e3", "-1.5e3"), ("-1+1", "'-1+1"), ("@a", "'@a")],
)
def test_csv_escapes_only_what_a_spreadsheet_would_run(bench, cell, written):
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    bench.feed(pd.DataFrame({"x": [1, 2] * 6, "label": [cell, "other"] * 6}))
    assert bench.cli("predict", "d", "data.csv").out.splitlines()[1].split(",")[0] == written


def test_a_wide_table_with_many_classes_has_a_small_readable_report(bench, browser):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(2_000, 500)).round(2)).add_prefix(
        "a_long_column_name_"
    )
    bench.configure(
        "evaluate.folds = 2\n"
        "models = { c45 = {}, bernoulli_nb = {}, extra_trees.params.n_estimators = 5 }"
    )
    labels = frame.iloc[:, 0].rank(method="first").sub(1) // 20
    path = bench.root / bench.feed(frame.assign(label=labels.map("class {:.0f}".format)))["report"]
    assert "too many for a matrix" in visit(browser, path)
    assert path.stat().st_size < 1e6


def test_the_text_format_has_wekas_lines(bench, real_data):
    bench.cli("init")
    bench.run("cleveland", "--model", "c45")
    ours = bench.cli("report", "cleveland", "--format", "text").out.partition("Scheme: c45")[2]
    theirs = (real_data / "j48-output/heart-c.txt").read_text().splitlines()
    known = {" ".join(line.split()) for line in ours.splitlines()}
    titles = ("===", "---", "J48")
    wanted = [" ".join(line.split()) for line in theirs if not line.startswith(titles)]
    assert [line for line in wanted if line not in known] == []
