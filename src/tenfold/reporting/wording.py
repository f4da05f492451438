"""Numbers, metrics and users' text, as a reader sees them. Nothing here depends on the locale."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from tenfold.evaluation.metrics import UNDEFINED, metric_named
from tenfold.evaluation.scores import Score, Winner
from tenfold.reporting.blocks import Cell

PROTOCOLS = {
    "cv": "Cross-validated",
    "forward": "On later events",
    "holdout": "Holdout",
    "train": "Training data",
}
_LOPSIDED = 0.8
_UNPRINTABLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def visible(text: str) -> str:
    """Spells out the control characters that could drive a terminal or reorder a line."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def brief(value: Any, limit: int = 120) -> str:
    """A user's value on one line, cut in the middle, since similar names often differ last."""
    text = "" if value is None else re.sub(r"[\t\r\n]+", " ", str(value))
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 1]}…{text[len(text) - tail :]}"


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{amount(count)} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def amount(value: float | None) -> str:
    """A count or a weight, or a measurement to four significant digits."""
    if value is None:
        return UNDEFINED
    if abs(value) < 1e15 and (abs(value) >= 1000 or value == int(value)):
        return f"{round(value):,}"
    return f"{value:.4g}"


def decimal(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z,.{places}f}"


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.1%}"


def number(text: str, **style: Any) -> Cell:
    return Cell(text, numeric=True, **style)


def share(value: float) -> Cell:
    return number(percent(value), bar=min(value, 1))


def setting(value: Any) -> str:
    """A value of `tenfold.toml` or of a model's parameter."""
    return brief(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 400)


def parameters(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {setting(value)}" for name, value in values.items())


def metric_name(metric: str) -> str:
    return metric_named(metric).label


def metric_title(metric: str) -> str:
    return metric_named(metric).title


def is_percentage(metric: str) -> bool:
    return metric_named(metric).style == "percent"


def metric_value(metric: str, value: float | None) -> str:
    return metric_named(metric).format(value)


def metric_gap(metric: str, gap: float) -> str:
    return metric_named(metric).format_gap(gap)


def interval(score: Score | Winner) -> str:
    if score.low is None or score.high is None:
        return UNDEFINED
    return f"{metric_value(score.metric, score.low)} to {metric_value(score.metric, score.high)}"


def winning_score(winner: Winner) -> str:
    return f"{metric_name(winner.metric)} {metric_value(winner.metric, winner.score)}"


def headline(winner: Winner, scores: Sequence[Score]) -> str:
    """What the score means in use, for a reader who does not know the metric."""
    values = {(s.model, s.metric): s.value for s in scores if s.protocol == winner.protocol}

    def both(metric: str, show: Callable[[float | None], str]) -> tuple[str, str]:
        return show(values.get((winner.model, metric))), show(values.get((winner.baseline, metric)))

    if winner.role == "classifier":
        own, plain = both("accuracy", percent)
        accuracy = values.get((winner.model, "accuracy"))
        wrong = percent(None if accuracy is None else 1 - accuracy)
        text = f"right for {own} of unseen rows and wrong for {wrong}"
        if winner.model == winner.baseline:
            return f"{text}, by always giving the commonest class"
        text += f"; always giving the commonest class gets {plain}"
        # With a rare class, accuracy alone would hide all that the model has learned.
        area = values.get((winner.model, "roc_area"))
        if area and (values.get((winner.baseline, "accuracy")) or 0) >= _LOPSIDED:
            text += f". It ranks a row of a class above one of another {area:.0%} of the time"
        return text
    if winner.role in ("regressor", "predictor"):
        own, plain = both("mae", amount)
        text = f"off by {own} on average, on unseen rows"
        if winner.model == winner.baseline:
            return text
        guess = "always giving the mean" if winner.role == "regressor" else "the baseline"
        return f"{text}; {guess} is off by {plain}"
    if (winner.model, "hit_rate@10") not in values:
        return winning_score(winner)
    own, plain = both("hit_rate@10", percent)
    text = f"a top 10 holds one of their unseen items for {own} of users"
    return text if winner.model == winner.baseline else f"{text}; the most popular do for {plain}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
