"""The process of one scheduled run, watched to its end so that no failure goes untold."""

import io
import logging
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import State
from prefect.states import Crashed, Failed

from tenfold.config.project import Project
from tenfold.errors import describe_error
from tenfold.pipeline.failures import excuse_crash, record_failure
from tenfold.runtime import presence
from tenfold.runtime.children import release_child
from tenfold.runtime.crashes import close_run, has_reported_its_end
from tenfold.runtime.run_logs import without_secrets
from tenfold.runtime.scheduler.protocol import CAUSE_PREFIX, FAILED_AND_TOLD, UNTOLD_ERROR
from tenfold.runtime.scheduler.schedules import ScheduledJob
from tenfold.runtime.state import StateFolder

log = logging.getLogger(__name__)
_KEPT_LINES = 200


class RunProcess(threading.Thread):
    """A thread of its own, since recording a failure can wait for the data set's lock."""

    def __init__(
        self,
        client: SyncPrefectClient,
        project: Project,
        job: ScheduledJob,
        flow_run_id: UUID,
        process: subprocess.Popen[bytes],
        on_end: Callable[[], None],
    ) -> None:
        super().__init__(daemon=True)
        self.flow_run_id = flow_run_id
        self._client, self._project, self._job = client, project, job
        self._process, self._on_end = process, on_end
        self._cancellation: State[Any] | None = None
        self.has_ended = False

    def cancel(self, state: State[Any]) -> None:
        """The process ends at once. The next run resumes from its finished stages."""
        self._cancellation = self._cancellation or state
        release_child(self._process)

    def run(self) -> None:
        try:
            with self._process as process:
                assert isinstance(process.stderr, io.RawIOBase)
                lines = deque(io.BufferedReader(process.stderr), _KEPT_LINES)
                status = process.wait()
            self._conclude(status, b"".join(lines).decode(errors="replace").strip())
        except Exception as error:  # the server is away, so its flow run is closed later
            log.warning("%s: %s", self._job, describe_error(error))
        finally:
            self.has_ended = True
            self._on_end()

    def _conclude(self, status: int, output: str) -> None:
        if output:
            log.log(logging.WARNING if status else logging.INFO, "%s", output)
        if status in (0, FAILED_AND_TOLD) and has_reported_its_end(self._client, self.flow_run_id):
            return
        if self._cancellation:
            log.info("%s: cancelled", self._job)
            self._close(self._cancellation)
            return
        end = ending(status, output)
        if end.is_crashed():
            log.error("%s: %s", self._job, end.message)
        try:
            self._close(end)
        finally:
            record_failure(self._project, self._job.name, end.message or "", self._job.command)

    def _close(self, end: State[Any]) -> None:
        close_run(self._client, self.flow_run_id, end)
        presence.remove(StateFolder(self._project.state_folder).running / str(self.flow_run_id))
        if self._job.command == "run":
            excuse_crash(self._project, self._job.name)


def ending(status: int, output: str) -> State[Any]:
    """The state of a run whose process ended without reporting it, with the cause."""
    _, told, cause = without_secrets(f"\n{output}").rpartition(f"\n{CAUSE_PREFIX}")
    if status == UNTOLD_ERROR and told:
        return Failed(message=cause)
    if status >= 0:
        last_words = cause.rpartition("\n")[2]
        how = f"exited with status {status}. {last_words}".strip()
    else:
        how = f"was killed by signal {-status} ({signal.strsignal(-status)})."
        if status == -signal.SIGKILL:
            how += " The system does that when memory runs out."
    return Crashed(message=f"The scheduled run crashed: its process {how}")
