"""The schedules of `tenfold.toml`, as Prefect takes them."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule

from tenfold.config.project import CONFIG_NAME, Project
from tenfold.config.settings import Schedule
from tenfold.config.values import seconds
from tenfold.errors import ConfigError
from tenfold.runtime.prefect_internals import ever_matches

# Without an anchor, an interval would start afresh at every restart. This one is a Monday.
_ANCHOR = datetime(2024, 1, 1)


class ScheduledJob(NamedTuple):
    """A command for a data set, which has a deployment of its own."""

    name: str
    command: Literal["run", "score"]

    def __str__(self) -> str:
        return self.name if self.command == "run" else f"{self.name}.score"


def schedules_of(project: Project) -> dict[ScheduledJob, Schedule]:
    schedules = {}
    for name, data in project.settings.datasets.items():
        if data.schedule:
            schedules[ScheduledJob(name, "run")] = data.schedule
        if data.score and data.score.schedule:
            schedules[ScheduledJob(name, "score")] = data.score.schedule
    return schedules


def prefect_schedule(job: ScheduledJob, schedule: Schedule) -> CronSchedule | IntervalSchedule:
    """Raises `ConfigError` for a schedule that Prefect would not take, or that never comes."""
    place = f"{CONFIG_NAME}: the schedule of {job}"
    try:
        zone = ZoneInfo(schedule.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ConfigError(
            f"{place} has an unknown time zone, {schedule.timezone!r}.",
            'Use a name such as "Europe/Berlin".',
        ) from None
    if schedule.every:
        if not 1 <= seconds(schedule.every) <= seconds("520w"):
            raise ConfigError(f"{place} must have an interval between 1s and 520w.")
        interval = timedelta(seconds=seconds(schedule.every))
        anchor = _ANCHOR.replace(tzinfo=zone)
        return IntervalSchedule(interval=interval, anchor_date=anchor, timezone=schedule.timezone)
    fix = 'Give minute, hour, day, month and weekday, as in "0 3 * * *".'
    try:
        cron = CronSchedule(cron=schedule.cron or "", timezone=schedule.timezone)
    except ValueError:
        raise ConfigError(f"{place} has an invalid cron line, {schedule.cron!r}.", fix) from None
    if not ever_matches(cron):
        raise ConfigError(f"{place} has a cron line that no date matches, {schedule.cron!r}.", fix)
    return cron


def fault_in(job: ScheduledJob, schedule: Schedule) -> str | None:
    try:
        prefect_schedule(job, schedule)
    except ConfigError as error:
        return str(error)
    return None
