"""Comparing two runs' classifiers on both runs' data.

A row that a model was trained on is judged by its cross-validated prediction, which was made
without that row. Only rows that it has never seen go to the stored model.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.protocols import Role
from tenfold.evaluation.splits import Integers, Mask
from tenfold.problems.classification.scores import Floats
from tenfold.problems.comparison import Comparison, IncomparableError
from tenfold.problems.design import Design
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.matching import Pairs, Rows, hash_columns, match_rows
from tenfold.problems.tabular.predictor import load
from tenfold.problems.tabular.schema import Schema, label_codes


@dataclass(frozen=True)
class _Side:
    candidate: Candidate
    schema: Schema
    frame: pd.DataFrame  # the rows that it was trained on, as they were read
    weights: Floats
    held_out: Floats  # probabilities; NaN for a row that no fold tested

    def codes(self, other: "_Side") -> Integers:
        """The other side's labels as this side's classes."""
        return label_codes(other.frame[other.schema.target], self.schema.class_names)


def compare(role: Role, reference: Candidate, challenger: Candidate) -> Comparison:
    old, new = _load(reference), _load(challenger)
    if old.schema.target.casefold() != new.schema.target.casefold():
        raise IncomparableError(
            f"the target was {old.schema.target!r} and is now {new.schema.target!r}."
        )
    if (old.codes(new) < 0).all():
        raise IncomparableError("none of the classes is the same.")
    pairs = _match(old, new)
    was, now = old.codes(old)[pairs.old], old.codes(new)[pairs.new]
    expected = old.held_out[pairs.old]
    shared = pairs.certain & ~np.isnan(expected[:, 0])
    guess, changed = expected.argmax(axis=1), shared & (was != now)
    return Comparison(
        on_new_data=_home_gains(role.metric, new, old, pairs.new, pairs.old, pairs.exact),
        on_old_data=-_home_gains(role.metric, old, new, pairs.old, pairs.new, pairs.exact),
        relabelled=((guess == now).astype(float) - (guess == was))[changed],
        shared_rows=int(shared.sum()),
        unit=role.metric.replace("_", " "),
    )


def _load(candidate: Candidate) -> _Side:
    schema, rows = Schema.from_stage(candidate.prepared), candidate.prepared.table("rows")
    frame = candidate.ingested.table("data").take(rows["row"]).reset_index(drop=True)
    columns = schema.output_columns
    table = candidate.evaluated.table("predictions", ["protocol", "row", *columns])
    tested = table[table["protocol"] == "cv"].drop_duplicates("row").set_index("row")
    held_out = tested[columns].reindex(rows["row"]).to_numpy()
    return _Side(candidate, schema, frame, rows["weight"].to_numpy(), held_out)


def _match(old: _Side, new: _Side) -> Pairs:
    features = [name for name in old.schema.sources if name in new.schema.sources]
    identifiers = [name for name in old.schema.identifiers if name in new.schema.identifiers]
    if not features:
        raise IncomparableError("none of the feature columns is the same.")
    old_rows, new_rows = (
        Rows(
            hash_columns(side.frame[features]),
            hash_columns(side.frame[identifiers]),
            pd.util.hash_array(old.codes(side)),
        )
        for side in (old, new)
    )
    return match_rows(old_rows, new_rows)


def _home_gains(
    metric: str, home: _Side, guest: _Side, here: Integers, there: Integers, exact: Mask
) -> Floats:
    """For the rows of `home` that both can be tested on: its model's merit less the guest's."""
    labels, as_guest_sees = home.codes(home), guest.codes(home)
    guessed = np.full((len(labels), guest.held_out.shape[1]), np.nan)
    guessed[here] = guest.held_out[there]
    # An edited row's prediction was made from its other version, so it answers for that one.
    as_guest_sees[here[~exact]] = guest.codes(guest)[there[~exact]]
    unseen = ~_in_a_seen_group(home, guest)
    unseen[here] = False
    if unseen.any():
        guessed[unseen] = _live_probabilities(guest, home.frame[unseen])
    both = ~np.isnan(guessed[:, 0] + home.held_out[:, 0])
    losses, weights = metric_named(metric).row_losses, home.weights[both]
    theirs = losses(as_guest_sees[both], guessed[both], weights)
    return theirs - losses(labels[both], home.held_out[both], weights)


def _in_a_seen_group(home: _Side, guest: _Side) -> Mask:
    """With grouped folds, having seen a row's group is having seen the row."""
    group = home.candidate.prepared.facts(Design).details["group"]
    if group not in guest.frame:
        return np.zeros(len(home.frame), bool)
    [here], [there] = hash_columns(home.frame[[group]]), hash_columns(guest.frame[[group]])
    return np.isin(here, there)


def _live_probabilities(side: _Side, frame: pd.DataFrame) -> Floats | float:
    """NaN if the rows lack a column that the model needs."""
    try:
        return load(side.candidate).outputs(frame)
    except DataError:
        return np.nan
