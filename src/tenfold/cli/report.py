import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.cli.output import print_json, say
from tenfold.config.project import open_project
from tenfold.errors import ConfigError
from tenfold.registry.outputs import checked_output, write_output
from tenfold.registry.records import open_histories


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: every data set")
    parser.add_argument("--run", metavar="ID", help="default: the newest")
    parser.add_argument(
        "--format",
        choices=("html", "markdown", "json", "text"),
        default="html",
        help="html goes to reports/, and the others to stdout",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="write to this file")


def main(arguments: Namespace) -> int:
    from tenfold.pipeline.pages import rebuild_reports
    from tenfold.reporting.formats import render_report

    project = open_project(arguments.directory)
    histories = open_histories(project, arguments.name)
    if not histories:
        raise ConfigError("Nothing has been run here yet.", "Start with `tenfold run`.")
    to_reports_folder = arguments.format == "html" and not arguments.output
    if len(histories) > 1 and (arguments.run or not to_reports_folder):
        raise ConfigError(
            "Name one data set.", f"Choose from: {', '.join(h.name for h in histories)}."
        )
    if to_reports_folder:
        paths = list(map(project.relative, rebuild_reports(project, arguments.name, arguments.run)))
    else:
        [history] = histories
        text = render_report(history.stage(history.find(arguments.run), "report"), arguments.format)
        if not arguments.output:
            sys.stdout.buffer.write(text.encode())
            return 0
        write_output(checked_output(project, arguments.directory / arguments.output), text.encode())
        paths = [str(arguments.output)]
    if arguments.json:
        reports = zip(histories, paths, strict=True)
        print_json({"datasets": [{"name": each.name, "report": path} for each, path in reports]})
    else:
        say("\n".join(paths))
    return 0
