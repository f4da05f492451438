from __future__ import annotations

import logging
import os
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from uuid import UUID

from tenfold.cli import scheduled_run
from tenfold.cli.output import clear_progress, print_json, print_table, say
from tenfold.config.project import CONFIG_NAME, Project, open_project
from tenfold.errors import ConfigError, describe_error
from tenfold.registry.alerts import send_alert
from tenfold.runtime.children import start_child
from tenfold.runtime.connection import connect
from tenfold.runtime.imports import importing
from tenfold.runtime.server.host import choose_port, hosting, sole_host
from tenfold.runtime.state import StateFolder, team_address
from tenfold.runtime.warm.keeper import Keeper, keeping_warm

if TYPE_CHECKING:
    from tenfold.runtime.scheduler.deployments import Deployments
    from tenfold.runtime.scheduler.schedules import ScheduledJob

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, metavar="P", help="default: 4200, or any if taken")


def main(arguments: Namespace) -> int:
    project = open_project(arguments.directory)
    if not (project.root / CONFIG_NAME).is_file():
        raise ConfigError(
            f"There is no {CONFIG_NAME} here.", "Start with `tenfold init` or `tenfold add PATH`."
        )
    if arguments.quiet:
        logging.getLogger("tenfold").setLevel(logging.WARNING)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    state = StateFolder(project.state_folder)
    with suppress(KeyboardInterrupt), sole_host(state):
        port = None if team_address() else choose_port(arguments.port)
        with keeping_warm("tenfold.cli.warm_parent", state) as keeper:
            while True:
                _serve(project, port, keeper, arguments)
                log.error("Prefect's server has died, and is being started again.")
    return 0


def _serve(project: Project, port: int | None, keeper: Keeper, arguments: Namespace) -> None:
    state = StateFolder(project.state_folder)
    launch = partial(_launch, project.root, Path.cwd(), dict(os.environ))
    with connect(project, port, own_process=True) as server, ExitStack() as stack:
        with importing():
            log.debug("starting")
            from tenfold.flows.schedule import FLOWS
            from tenfold.runtime.scheduler.loop import keep_schedules, refuse_if_nothing_can_run
        refuse_if_nothing_can_run(project)

        def goes_on() -> bool:
            keeper.revive()
            return not server.has_died()

        try:
            address = server.ready()
            if not team_address():
                stack.enter_context(hosting(state, address))
            keeper.wait_until_ready()
            announce = partial(_announce, address, state.secret, arguments)
            keep_schedules(project, FLOWS, launch, announce, goes_on)
        except Exception as error:
            send_alert(project, f"Tenfold: `tenfold serve` has stopped. {describe_error(error)}")
            raise


def _launch(
    root: Path,
    folder: Path,
    environment: dict[str, str],
    job: ScheduledJob,
    flow_run_id: UUID,
    on_schedule: bool,
) -> subprocess.Popen[bytes]:
    origin = scheduled_run.ON_SCHEDULE if on_schedule else "by-hand"
    words = scheduled_run.__name__, str(root), *job, str(flow_run_id), origin
    return start_child(*words, folder=folder, environment=environment, errors=subprocess.PIPE)


def _announce(address: str, secret: Path, arguments: Namespace, deployments: Deployments) -> None:
    if arguments.quiet:
        return
    clear_progress()
    parts = urlsplit(address)
    api = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()  # without a password
    ui, secret_file = (None, None) if team_address() else (api.removesuffix("/api"), str(secret))
    times = {job: deployments.next_times(job) for job in deployments.applied}
    if arguments.json:
        schedules = [
            job._asdict() | {"next": coming, "error": deployments.applied[job].fault}
            for job, coming in times.items()
        ]
        print_json({"api": api, "ui": ui, "secret_file": secret_file, "schedules": schedules})
    else:
        say(f"Prefect's UI: {ui}\nIts password is the line in {secret}" if ui else f"Server: {api}")
        rows = [
            (*job, ", ".join(f"{time:%Y-%m-%d %H:%M:%S %Z}" for time in coming) or None)
            for job, coming in times.items()
        ]
        if rows:
            print_table(("data set", "command", "next runs"), rows)
        else:
            say(f'No data set has a schedule. In {CONFIG_NAME}: schedule = {{ every = "1d" }}')
    sys.stdout.flush()
