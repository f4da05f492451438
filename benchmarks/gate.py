"""How often the gate holds ordinary new data, and damaged data: a seeded simulation.

    python benchmarks/gate.py [development]

Real tables are cut into files, and each file gets a run with the default model. The rules were
developed on the first list of tables, and the rates are those of the second.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from real_tables import holds_classes, load

from tenfold.config.job import make_job
from tenfold.config.project import open_project
from tenfold.evaluation.protocols import Role
from tenfold.evaluation.scores import Winner
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.comparison import compare
from tenfold.quality.leaks import Skills
from tenfold.registry.rules import Decision, lost_its_lead, weigh
from tenfold.stages.evaluate import evaluate, plan_work
from tenfold.stages.ingest import ingest
from tenfold.stages.prepare import prepare
from tenfold.stages.select import select
from tenfold.stages.snapshot import snapshot
from tenfold.stages.threads import single_threaded
from tenfold.stages.train import train
from tenfold.stages.validate import validate

TABLES = (
    """modeldata/mlc_churn:churn ISLR/Wage:logwage:wage AER/HMDA:deny""",
    """modeldata/wa_churn:churn AER/HealthInsurance:insurance carData/Chile:vote AER/CPS1988:wage
    wooldridge/k401ksubs:e401k carData/Wells:switch carData/SLID:wages DAAG/spam7:yesno
    mosaicData/SaratogaHouses:price carData/Arrests:released""",
)  # TABLE:TARGET, then any columns that restate the target
ROWS = 800
Damage = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


@dataclass(frozen=True)
class Model:
    winner: Winner
    candidate: Candidate


def run(folder: Path, frame: pd.DataFrame) -> Model:
    """The stages of a default run, with no Prefect."""
    folder.mkdir(parents=True)
    frame.to_csv(path := folder / "table.csv", index=False)
    os.utime(path, (0, 0))  # or the run waits for the file to settle
    # The readable models and the training scores are left out: the gate never sees them.
    job = make_job(
        open_project(folder), str(path), target="target", models=["blend"], training=False
    )
    ingested = ingest(job, snapshot(job), None)
    prepared = prepare(job, ingested, validate(job, ingested, None, 0), None)
    models = [train(work, evaluate(work, [])) for work in plan_work(job, ingested, prepared)]
    [winner] = select(job, models).leaderboard.winners
    return Model(winner, next(each for each in models if each.plan.name == winner.model))


def judge(old: Model, new: Model) -> dict[str, object]:
    decision, role = Decision(), Role(new.winner.role, new.winner.metric, new.winner.baseline)
    found = weigh(
        "model", "1", "1", lambda _: compare(role, old.candidate, new.candidate), decision
    )
    held = not decision.promote or lost_its_lead(old.winner, new.winner, found)
    # What a stricter rule would do, which held any model whose lead is no longer significant.
    stricter = held or (old.winner.beats_baseline and not new.winner.beats_baseline)
    return {"held": held, "stricter": stricter, "why": " ".join(decision.objections)}


def ranked_numbers(frame: pd.DataFrame) -> list[str]:
    """The numeric features, from the one that says most of the target."""
    target = frame["target"]
    skills = Skills(target.astype("category") if holds_classes(target) else target)
    names = frame.drop(columns="target").select_dtypes("number")
    return sorted(names, key=lambda name: -skills.of(frame[name]))


def singled_out(frame: pd.DataFrame) -> pd.Series:
    """The rows of the second commonest class, or the upper half of the numbers."""
    target = frame["target"]
    if holds_classes(target):
        return target == target.value_counts().index[1]
    return target > target.median()


def swapped(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    target = frame["target"]
    if not holds_classes(target):
        return frame.assign(
            target=np.sort(target)[::-1][target.rank(method="first").astype(int) - 1]
        )
    first, second = target.value_counts().index[:2]
    return frame.assign(target=target.replace({first: second, second: first}))


def shuffled(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return frame.assign(target=random.permutation(frame["target"].to_numpy()))


def lost(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    target, gone = frame["target"], singled_out(frame) & (random.random(len(frame)) < 0.8)
    return frame.assign(target=target.mask(gone, target.mode()[0] if holds_classes(target) else 0))


def leaked(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    name, known = ranked_numbers(frame)[-1], singled_out(frame) & (random.random(len(frame)) < 0.8)
    return frame.assign(**{name: frame[name].mask(known, -1)})


def rewritten(frame: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    name = ranked_numbers(frame)[0]
    return frame.assign(**{name: random.permutation(frame[name].to_numpy())})


def scenarios(table: pd.DataFrame, seed: int) -> Iterator[tuple[str, dict[str, pd.DataFrame]]]:
    """Each kind of change, with files of which every later one challenges every earlier one."""
    random = np.random.default_rng(seed)
    table = table.sample(frac=1, random_state=seed)
    first, fresh = {"first": table[:ROWS]}, table[ROWS : 2 * ROWS]
    yield "appended", first | {f"plus{n}": table[: ROWS + n] for n in (30, 200, 600)}
    yield "windowed", first | {f"from{n}": table[n : ROWS + n] for n in (80, 400, ROWS)}
    # The rows arrive roughly in the order of a strong feature, which the model may not be shown.
    strongest = ranked_numbers(table)[0]
    stream = table[: 3 * ROWS]
    order = stream[strongest].rank(pct=True).fillna(0.5) + random.normal(0, 0.25, len(stream))
    stream = stream.iloc[np.argsort(order.to_numpy())]
    for name, rows in (("seen", stream), ("hidden", stream.drop(columns=strongest))):
        starts = np.linspace(0, len(rows) - ROWS, 3).astype(int)
        yield "drifting", {f"{name}{n}": rows[n : n + ROWS] for n in starts}
    damages: list[Damage] = [swapped, shuffled, lost, leaked, rewritten]
    for damage in damages:
        kind = damage.__name__
        yield kind, first | {f"{kind}-old": damage(table[:ROWS], random)}
        if damage is not rewritten:
            added = damage(fresh, random)
            new = pd.concat([table[:ROWS], added[: ROWS * 3 // 4]]) if seed % 2 else added
            yield kind, first | {f"{kind}-new": new}


def simulate(entry: str, seed: int, folder: Path) -> Iterator[dict[str, object]]:
    name, target, *restating = entry.split(":")
    table = load(name).drop(columns=restating).rename(columns={target: "target"})
    models: dict[str, Model] = {}
    for kind, files in scenarios(table.dropna(subset="target"), seed):
        for label, frame in files.items():
            models[label] = models.get(label) or run(folder / name / label, frame)
        for old, new in combinations(files, 2):
            found = judge(models[old], models[new])
            if found["held"] == (kind in ("appended", "windowed", "drifting")):
                print(f"  {name}, {old} then {new}: {found['why'] or found['held']}", flush=True)
            yield {"kind": kind} | found


def main(entries: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, single_threaded():
        found = [
            row for seed, entry in enumerate(entries) for row in simulate(entry, seed, Path(folder))
        ]
    by_kind = pd.DataFrame(found).groupby("kind", sort=False)
    print(by_kind[["held", "stricter"]].sum().assign(runs=by_kind.size()))


if __name__ == "__main__":
    main(TABLES[sys.argv[1:] != ["development"]].split())
