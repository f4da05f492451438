"""What a hold says: what was seen, which model stays in use, and what to do in either case."""

from typing import Any

import msgspec

from tenfold.config.settings import DatasetSettings
from tenfold.evaluation.facts import Hold
from tenfold.registry.rules import Decision

_SHAPING_A_MODEL = ("target", "window", "read", "prepare", "evaluate", "models")


def changed_settings(before: dict[str, Any], settings: DatasetSettings) -> list[str]:
    """The keys, such as `prepare.ignore`, that differ from those behind the current model."""
    now = msgspec.json.decode(msgspec.json.encode(settings))
    changed = []
    for section in _SHAPING_A_MODEL:
        was, new = before.get(section) or {}, now.get(section) or {}
        if isinstance(was, dict) and isinstance(new, dict) and section != "models":
            keys = sorted(was.keys() | new.keys())
            changed += [f"{section}.{key}" for key in keys if was.get(key) != new.get(key)]
        elif was != new:
            changed.append(section)
    return changed


def describe_hold(
    decision: Decision,
    command: str,
    current: str | None,
    deliberate: list[str],
    *,
    only_floors: bool = False,
) -> None:
    """Completes the objections, and sets `decision.hold`. `command` would promote the run."""
    keys = " and ".join(f"`{key}`" for key in deliberate)
    if deliberate:
        also = "There was also" if decision.damaged else "This follows"
        decision.objections.append(f"{also} a deliberate change of settings ({keys}).")
    if "prepare.ignore" in deliberate and not decision.damaged:
        decision.objections.append(
            "If you dropped a leaking column, the lower score is the one to trust."
        )
    if decision.damaged:
        intended, mend = "If the data is right and the world has changed", "mend the data"
    elif only_floors:
        intended, mend = "If it is good enough all the same", "improve the data or the models"
    else:
        intended = "If the change is intended"
        mend = f"put {keys} back" if deliberate else "look at what changed in the data"
    decision.hold = Hold(
        seen=list(decision.objections),
        deliberate=deliberate,
        scores=decision.scores,
        stays=f"The model of run {current} stays in use." if current else "No model is in use.",
        if_intended=f"{intended}, run {command}.",
        if_not=f"If not, {mend} and run again.",
    )
