"""Two stored runs, made ready for the gate's comparison."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from tenfold.evaluation.facts import FoldKind
from tenfold.evaluation.protocols import Role
from tenfold.problems.comparison import Evidence, IncomparableError
from tenfold.problems.damage import Array
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.contestants import Contestant, Predict
from tenfold.problems.tabular.evidence import gather_evidence
from tenfold.problems.tabular.predictions import held_out
from tenfold.problems.tabular.predictor import Predictor, load
from tenfold.problems.tabular.sample import load_sample
from tenfold.problems.tabular.schema import Schema, label_codes
from tenfold.problems.tabular.training import refit


def compare(role: Role, reference: Candidate, challenger: Candidate) -> Evidence:
    """The evidence on two runs' models, by the metric that chose the challenger."""
    old, new = load(reference), load(challenger)
    places, names = _joint_classes(old.schema, new.schema)
    theirs = _contestant(reference, old, np.arange(len(old.schema.class_names)), len(names))
    ours = _contestant(challenger, new, places, len(names))
    return gather_evidence(theirs, replace(ours, metric=role.metric), names)


def _joint_classes(old: Schema, new: Schema) -> tuple[Array, list[str]]:
    """The place of each new class among the old classes followed by those that are new."""
    if old.target.casefold() != new.target.casefold():
        raise IncomparableError(f"the target was {old.target!r} and is now {new.target!r}.")
    if bool(old.class_names) != bool(new.class_names):
        was, now = ("classes", "numbers") if old.class_names else ("numbers", "classes")
        raise IncomparableError(f"the target held {was} and now holds {now}.")
    if not old.class_names:
        return np.empty(0, int), []
    places = label_codes(pd.Series(new.class_names, dtype="str"), old.class_names)
    if (places < 0).all():
        raise IncomparableError("none of the classes is the same.")
    added = [name for name, place in zip(new.class_names, places, strict=True) if place < 0]
    places[places < 0] = len(old.class_names) + np.arange(len(added))
    return places, [*old.class_names, *added]


def _contestant(stored: Candidate, model: Predictor, places: Array, classes: int) -> Contestant:
    sample = load_sample(stored.prepared)
    design, details = sample.design, sample.design.details
    choice, rows = design.folds, sample.rows["row"].to_numpy()
    kind = FoldKind(choice.group, choice.time) if choice else FoldKind(details["group"])
    frame = stored.ingested.frame(rows=rows)
    widen = _widening(places, classes)

    def predicting(predictor: Predictor) -> Predict:
        return lambda some: widen(predictor.outputs(some))

    target = stored.ingested.frame([model.schema.target])[model.schema.target]
    return Contestant(
        frame=frame,
        actual=places[sample.labels] if classes else sample.labels.astype(float),
        weights=sample.weights,
        held_out=widen(held_out(stored)),
        predict=predicting(model),
        refit=lambda some: predicting(refit(stored, some)),
        metric=design.roles[0].metric,
        needed=[name for name in model.needed if name in frame],
        identifiers=[name for name in model.schema.identifiers if name in frame],
        splitter=sample.splitter,
        folds=details["folds"],
        kind=kind,
        copies=choice.copies if choice and (choice.automatic or choice.copies) else None,
        unlabelled=float(target.isna().mean()),
    )


def _widening(places: Array, classes: int) -> Callable[[Array], Array]:
    """A model gives no chance to a class that only the other knows."""
    if not classes:
        return lambda outputs: outputs
    return lambda outputs: outputs @ np.eye(classes)[places]
