"""Choosing a threshold from out-of-fold probabilities, and what each threshold would bring."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import DecisionSettings
from tenfold.errors import ConfigError
from tenfold.evaluation.losses import rarer_classes
from tenfold.problems.joining import Tables
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.predictions import held_out, outputs_by_row
from tenfold.problems.tabular.results import EvaluatedTable, SelectedTable
from tenfold.problems.tabular.sample import Sample
from tenfold.problems.tabular.schema import Matrix, as_text

_CURVE_POINTS, _LIFT_SHARES = 100, (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Ranking:
    """Flagging no row, and then those with each probability in turn, the highest first."""

    levels: Matrix
    hits: Matrix  # the weight of the class's rows that are flagged so far
    flagged: Matrix

    @classmethod
    def of(cls, scores: Matrix, own: Matrix, weights: Matrix) -> "Ranking":
        known = ~np.isnan(scores)
        levels, places = np.unique(-scores[known], return_inverse=True)
        hits, flagged = (np.bincount(places, w[known]).cumsum() for w in (weights * own, weights))
        return cls(np.r_[np.inf, -levels], np.r_[0, hits], np.r_[0, flagged])

    def rates(self) -> pd.DataFrame:
        with np.errstate(invalid="ignore"):
            return pd.DataFrame(
                {
                    "threshold": self.levels,
                    "recall": self.hits / self.hits[-1],
                    "precision": self.hits / self.flagged,
                    "share": self.flagged / self.flagged[-1],
                }
            )

    def threshold(self, rule: DecisionSettings) -> float:
        """Midway to the next probability, so that a last bit's difference flags the same rows."""
        rates = self.rates()
        if rule.recall is not None:
            place = (rates["recall"] >= rule.recall - _ROUNDING).argmax()
        elif rule.share is not None:
            place = (rates["share"] <= rule.share + _ROUNDING).sum() - 1
        elif rule.precision is not None:
            reached = (
                rates["precision"] >= min(rule.precision, rates["precision"].max()) - _ROUNDING
            )
            place = np.where(reached, self.hits, -1).argmax()
        else:
            assert rule.costs
            false_alarms, missed = self.flagged - self.hits, self.hits[-1] - self.hits
            costs = rule.costs.false_positive * false_alarms + rule.costs.false_negative * missed
            place = costs.argmin()
        if place == 0:
            return float((1 + self.levels[1]) / 2 + _ROUNDING)
        return float(self.levels[place : place + 2].mean()) if place + 1 < len(rates) else 0.0

    def at(self, threshold: float) -> dict[str, float]:
        place = (self.levels >= threshold).sum() - 1
        counts = {"hits": self.hits[place], "flagged": self.flagged[place]}
        totals = {"positives": self.hits[-1], "rows": self.flagged[-1]}
        return dict(self.rates().iloc[place]) | {"threshold": threshold} | counts | totals


def decision_tables(
    sample: Sample, candidates: list[Candidate], winner: Candidate, rule: DecisionSettings | None
) -> Tables:
    """With no rule, two classes still get the curves, for the rarer."""
    totals = np.bincount(sample.labels, sample.weights, len(sample.schema.class_names))
    codes = [_code(sample, rule, totals)] if rule else rarer_classes(totals)
    if len(codes) != 1 or np.count_nonzero(totals) < 2:
        return {}
    code, name = codes[0], sample.schema.class_names[codes[0]]

    def ranking(outputs: Matrix) -> Ranking:
        return Ranking.of(outputs[:, code], sample.labels == code, sample.weights)

    best = ranking(held_out(winner))
    if not best.hits[-1]:
        if rule:
            raise ConfigError(f"`decision`: no fold tested a row of {name!r}.")
        return {}
    tables = {SelectedTable.thresholds: _curve(best), SelectedTable.lift: _lift(best)}
    if rule:
        _require_reachable(rule, best, winner)
        rows = []
        for each in candidates:
            own, start = ranking(held_out(each)), {"model": each.plan.name}
            rows.append(start | {"protocol": "cv"} | own.at(own.threshold(rule)))
            if (inner := each.evaluated.view(EvaluatedTable).inner_predictions) is not None:
                others = ranking(outputs_by_row(inner, sample.rows["row"], sample.schema))
                found = ranking(held_out(each, "holdout")).at(others.threshold(rule))
                rows.append(start | {"protocol": "holdout"} | found)
        tables[SelectedTable.decision] = pd.DataFrame(rows)
    return {key: table.assign(**{"class": name}) for key, table in tables.items()}


def _code(sample: Sample, rule: DecisionSettings, totals: Matrix) -> int:
    [wanted], names = as_text(pd.Index([rule.class_])), sample.schema.class_names
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    wanted = alike[0] if len(alike) == 1 else wanted
    if wanted not in names or not totals[names.index(wanted)]:
        present = [name for name, total in zip(names, totals, strict=True) if total]
        raise ConfigError(f"`decision.class`: no row has {wanted!r}.", suggest(wanted, present))
    return names.index(wanted)


def _require_reachable(rule: DecisionSettings, ranking: Ranking, winner: Candidate) -> None:
    best = ranking.rates()["precision"].max()
    if rule.precision is not None and best < rule.precision - _ROUNDING:
        raise ConfigError(
            f"`decision`: no threshold gives {winner.plan.name} a precision of "
            f"{rule.precision:g}. The highest is {best:.3f}."
        )


def _curve(ranking: Ranking) -> pd.DataFrame:
    rates = ranking.rates().iloc[1:]
    distance = (1 - rates["threshold"] + rates["share"] + rates["recall"]).to_numpy()
    marks = np.linspace(distance[0], distance[-1], _CURVE_POINTS)
    return rates.iloc[np.unique(np.searchsorted(distance, marks).clip(max=len(rates) - 1))]


def _lift(ranking: Ranking) -> pd.DataFrame:
    """Rows with equal probabilities are taken in proportion."""
    shares, total, positives = np.array(_LIFT_SHARES), ranking.flagged[-1], ranking.hits[-1]
    shares = shares[(shares * total >= 5) | (shares == 1)]
    hits = np.interp(shares * total, ranking.flagged, ranking.hits)
    recall, precision = hits / positives, hits / (shares * total)
    return pd.DataFrame(
        {"share": shares, "precision": precision, "recall": recall, "lift": recall / shares}
    )
