import logging
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from tenfold.cli.output import clear_progress, print_json, print_table, say
from tenfold.config.project import CONFIG_NAME, Project, open_project
from tenfold.errors import ConfigError, describe_error
from tenfold.registry.alerts import send_alert
from tenfold.runtime.connection import apart_from_prefect_settings, connect, team_address
from tenfold.runtime.hosting import choose_port, hosting, sole_host
from tenfold.runtime.imports import importing
from tenfold.runtime.state import StateFolder

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="P", help="default: 4200, or any if taken")


def main(arguments: Namespace) -> int:
    project = open_project(arguments.directory)
    if not (project.root / CONFIG_NAME).is_file():
        raise ConfigError(
            f"There is no {CONFIG_NAME} here.", "Start with `tenfold init` or `tenfold add PATH`."
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), sole_host(StateFolder(project.state_folder)):
        port = None if team_address() else choose_port(arguments.port)
        while True:
            _serve(project, port, arguments.json)
            log.error("Prefect's server has died, and is being started again.")
    return 0


def _serve(project: Project, port: int | None, as_json: bool) -> None:
    state = StateFolder(project.state_folder)
    with ExitStack() as stack:
        stack.enter_context(apart_from_prefect_settings(project))
        server = stack.enter_context(connect(project, port))
        with importing():
            log.debug("starting")
            from tenfold.flows.schedule import keep_schedules
            from tenfold.runtime.deployments import schedules_of
        schedules_of(project)
        try:
            address = server.ready()
            if not team_address():
                stack.enter_context(hosting(state, address))
            announce = partial(_announce, address, state.secret, as_json)
            keep_schedules(project, server, "tenfold.cli.scheduled_run", announce)
        except Exception as error:
            send_alert(project, f"Tenfold: `tenfold serve` has stopped. {describe_error(error)}")
            raise


def _announce(address: str, secret: Path, as_json: bool, times: dict[str, list[datetime]]) -> None:
    clear_progress()
    parts = urlsplit(address)
    api = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()  # without a password
    ui, secret_file = (None, None) if team_address() else (api.removesuffix("/api"), str(secret))
    if as_json:
        schedules = [{"name": name, "next": coming} for name, coming in times.items()]
        print_json({"api": api, "ui": ui, "secret_file": secret_file, "schedules": schedules})
    else:
        say(f"Prefect's UI: {ui}\nIts password is the line in {secret}" if ui else f"Server: {api}")
        if times:
            rows = ((name, ", ".join(map(_spell, coming))) for name, coming in times.items())
            print_table(("data set", "next runs"), rows)
        else:
            say(f'No data set has a schedule. In {CONFIG_NAME}: schedule = {{ every = "1d" }}')
    sys.stdout.flush()


def _spell(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S %Z}"
