"""A run's report in each format, from its report stage alone."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from tenfold.reporting.html import to_html
from tenfold.reporting.markdown import to_markdown
from tenfold.reporting.run_page import run_page
from tenfold.reporting.stored import StoredRun
from tenfold.reporting.weka_text import to_weka_text
from tenfold.store.stages import Stage

Format = Literal["html", "markdown", "json", "text"]


def render_report(stage: Stage, format: Format, index: str = "index.html") -> str:
    run = StoredRun(stage)
    match format:
        case "html":
            return to_html(replace(run_page(run), index_link=f"../{index}"))
        case "markdown":
            return to_markdown(run_page(run))
        case "text":
            return to_weka_text(run)
        case "json":
            tables = {name: run.rows(name) for name in stage.table_names() if name != "summary"}
            document = msgspec.json.encode({"summary": run.summary, "tables": tables})
            return msgspec.json.format(document).decode() + "\n"
