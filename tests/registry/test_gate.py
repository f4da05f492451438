"""The gate's rules, as plain functions, on synthetic data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from workbench import customers, with_shuffled

from tenfold.errors import DataError
from tenfold.evaluation.facts import FoldKind
from tenfold.evaluation.scores import Score, Winner
from tenfold.evaluation.splits import Splitter
from tenfold.problems.comparison import Evidence, Paired
from tenfold.problems.tabular.contestants import Contestant
from tenfold.problems.tabular.evidence import gather_evidence
from tenfold.problems.tabular.feature_damage import sudden_leak
from tenfold.registry.rules import Decision, lost_its_lead, promised, weigh

CLASSES = ["leave", "stay"]


def memoriser():
    """It is always right on its training rows, so an unfair comparison favours the current one."""
    return ExtraTreesClassifier(10, random_state=0)


def contestant(frame, metric=None, model=None, group=None, time=None, folds=5):
    frame = frame.reset_index(drop=True)
    classes = frame["label"].dtype.kind != "f"
    actual = (frame["label"] == "stay").to_numpy(int) if classes else frame["label"].to_numpy()
    needed = [name for name in frame if name not in ("label", "id", "weight", group, time)]

    def numbers(rows):
        if not set(needed) <= set(rows):
            raise DataError("A column is missing.")
        return np.column_stack([rows[n] == "pro" if n == "plan" else rows[n] for n in needed])

    matrix = numbers(frame)

    def refit(rows):
        made = (
            model()
            if model
            else LogisticRegression(solver="newton-cholesky")
            if classes
            else Ridge()
        )
        made.fit(matrix[rows], actual[rows])
        return lambda some: (made.predict_proba if classes else made.predict)(numbers(some))

    groups, times = (name and pd.factorize(frame[name], sort=True)[0] for name in (group, time))
    method = "grouped" if group else "time" if time else "random"
    splitter = Splitter(method, np.zeros(len(frame), int), groups, times)
    held_out = np.full((len(frame), 2) if classes else len(frame), np.nan)
    for train, test in splitter.splits(folds, 0):
        held_out[test] = refit(train)(frame.iloc[test])
    return Contestant(
        frame=frame,
        actual=actual,
        weights=frame["weight"].to_numpy() if "weight" in frame else np.ones(len(frame)),
        held_out=held_out,
        predict=refit(slice(None)),
        refit=refit,
        metric=metric or ("log_loss" if classes else "rmse"),
        needed=needed,
        identifiers=["id"] if "id" in frame else [],
        splitter=splitter,
        folds=folds,
        kind=FoldKind(group, time),
        copies=0,
    )


def compared(old, new, **options):
    old, new = (x if isinstance(x, Contestant) else contestant(x, **options) for x in (old, new))
    return gather_evidence(old, new, CLASSES if old.held_out.ndim > 1 else [])


def judged(old, new, **options):
    decision = Decision()
    weigh("model", "1", "1", lambda _: compared(old, new, **options), decision)
    return " ".join(decision.objections)


def amounts(rows=600, seed=0):
    frame = customers(rows, seed)
    noise = np.random.default_rng(seed + 99).normal(size=rows)
    return frame.assign(label=50 + 4 * (frame["spend"] - frame["visits"] + noise))


def other_world(table):
    """Another feature matters now, and one of the old ones no longer does."""
    frame = table(600, seed=1)
    return frame.assign(age=49 + 18 * frame["visits"], visits=table(600, seed=2)["visits"])


ORDINARY = {
    "appended": lambda table: table(3_000)[:700],
    "a moving window": lambda table: table(3_000)[200:800],
    "a fresh sample": lambda table: table(600, seed=1),
    "reordered, with a column recomputed": lambda table: (
        table(3_000)[:600].eval("age = age + 1 / 365").sample(frac=1, random_state=0)
    ),
    "two columns recomputed": lambda table: (
        table(3_000)[:600].eval("age = age + 1 / 365").eval("spend = spend + 1 / 999")
    ),
    "other customers": lambda table: table(3_000, seed=1).query("spend > 0.7"),
}


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_new_data_is_promoted(change):
    old, new = customers(3_000)[:600], ORDINARY[change](customers)
    assert not judged(old, new, model=memoriser, metric="accuracy")
    assert not judged(amounts(3_000)[:600], ORDINARY[change](amounts))


@pytest.mark.parametrize("table", [customers, amounts])
def test_a_model_of_a_changed_world_is_promoted_though_it_loses_on_the_old_one(table):
    evidence = compared(table(600), other_world(table))
    assert evidence.on_old.challenger > 1.2 * evidence.on_old.current
    assert not judged(table(600), other_world(table))


def swapped(frame):
    if frame["label"].dtype.kind == "f":
        return frame.assign(label=100 - frame["label"])
    return frame.replace({"stay": "leave", "leave": "stay"})


def lost(frame):
    kept = np.arange(len(frame)) % 5 == 0
    return frame.assign(
        label=frame["label"].where(kept, 0.0 if frame["label"].dtype.kind == "f" else "stay")
    )


def leaky(frame):
    high = frame["label"] > 50 if frame["label"].dtype.kind == "f" else frame["label"] == "leave"
    return frame.assign(age=frame["age"].mask(high & (np.arange(len(frame)) % 9 > 0), 0))


@pytest.mark.parametrize("table", [customers, amounts])
@pytest.mark.parametrize(
    ("damage", "of_new_rows", "of_old_rows"),
    [
        (swapped, "swapped|turned round", "other labels now|another label now"),
        (with_shuffled, "shuffled", "other labels now"),
        (lost, "lost", "other labels now|another label now"),
        (leaky, "'age' suddenly gives the answer away", "'age' suddenly.*rewritten"),
    ],
)
def test_damage_is_held_and_named(table, damage, of_new_rows, of_old_rows):
    old, fresh = contestant(table(600)), damage(table(300, seed=1))
    for new, words in (
        (fresh, of_new_rows),
        (pd.concat([table(600), fresh]), of_new_rows),
        (damage(table(600)), of_old_rows),
    ):
        assert pd.Series(judged(old, new)).str.contains(words).all()


def test_other_kinds_of_damage_are_held():
    old = customers(600)
    assert "other labels now" in judged(old, with_shuffled(old, share=1 / 3))
    assert "'spend' no longer says" in judged(old, with_shuffled(old, "spend"))
    rescaled = pd.concat(
        [old.eval("spend = spend * 60"), customers(200, 1).eval("spend = spend * 60")]
    )
    assert "600 old rows were rewritten, in 'spend'" in judged(old, rescaled)
    assert "another unit" in judged(amounts(), amounts(seed=1).eval("label = label * 100"))


def test_mended_labels_are_promoted():
    assert not judged(with_shuffled(customers(600), share=1 / 3), customers(600))


def test_an_edited_row_is_judged_on_each_files_own_version():
    evidence = compared(customers(600), leaky(customers(600)), metric="accuracy", model=memoriser)
    assert evidence.on_new.challenger > evidence.on_new.current
    assert evidence.on_old.challenger < evidence.on_old.current - 0.1


def test_rows_with_other_identifiers_are_other_rows_and_row_numbers_are_none():
    def orders(seed, start):
        frame = customers(400, seed)[["spend", "label"]].round(1)
        return frame.assign(id=np.arange(400) + start)

    evidence = compared(orders(0, 0), orders(1, 400))
    assert (evidence.damage, evidence.live.rows, evidence.rows_are_new) == ([], 400, True)
    numbered = compared(*(customers(400, seed).assign(id=range(400)) for seed in (0, 1)))
    assert (numbered.damage, numbered.live.rows) == ([], 400)


def test_few_possible_rows_are_not_taken_for_relabelled_ones():
    coarse = customers(1_400).drop(columns="age").round(0)
    assert not judged(coarse[:700], coarse[700:])
    assert compared(coarse[:700], coarse[300:1_000]).live.rows == 300
    assert "swapped" in judged(coarse[:700], swapped(coarse[700:]))


def test_both_models_are_judged_under_the_challengers_folds():
    people = with_shuffled(customers(80)).assign(person=range(80))
    frame = pd.concat([people] * 5).assign(visits=customers(400)["visits"].to_numpy())
    shuffled = contestant(frame, "accuracy", memoriser)
    evidence = compared(shuffled, contestant(frame, "accuracy", memoriser, group="person"))
    assert not evidence.same_folds
    assert (shuffled.held_out.argmax(axis=1) == shuffled.actual).mean() > 0.9
    assert evidence.on_new.current < 0.65


def test_a_window_that_moves_through_time_is_promoted():
    frame = customers(1_400).assign(day=np.arange(1_400) // 10)
    for start in (50, 300, 700):
        assert not judged(frame[:700], frame[start : start + 700], time="day")
    assert "swapped" in judged(frame[:700], swapped(frame[700:]), time="day")


@pytest.mark.parametrize(
    "metric", ["accuracy", "balanced_accuracy", "log_loss", "roc_area", "pr_area"]
)
def test_each_metric_holds_a_weaker_model(metric):
    frame = customers(600)
    assert "clearly worse" in judged(frame, frame.drop(columns="spend"), metric=metric)
    assert not judged(frame.drop(columns="spend"), frame, metric=metric)


def test_weights_decide_which_rows_matter():
    frame = customers(1_200)
    frame["weight"] = (frame["spend"].abs() < 0.25) * 1.0
    assert not judged(frame, frame.drop(columns="spend"))
    assert judged(
        frame.assign(weight=1 - frame["weight"]),
        frame.drop(columns="spend").eval("weight = 1 - weight"),
    )


def test_a_loss_too_small_to_matter_passes_however_certain():
    def held(challenger):
        scores, decision = Paired(10**6, 0.95, challenger, 1e-5, 0.005), Decision()
        weigh("model", "1", "1", lambda _: Evidence("accuracy", scores, scores, False), decision)
        return " ".join(decision.objections)

    assert not held(0.947)
    assert "worse by 2.0 points" in held(0.93)


def test_equal_models_are_rarely_held_and_a_slow_decline_is_stopped():
    random = np.random.default_rng(0)

    def month(loss_each_night):
        skill, current, anchor, held = {"0": 0.85}, "0", "0", 0
        for night in map(str, range(1, 31)):
            skill[night] = skill[current] - loss_each_night

            def against(run, night=night):
                seen = skill[night] + random.normal(0, 0.009)
                scores = Paired(2_000, skill[run], seen, 0.009, 0.007)
                return Evidence("accuracy", scores, scores, False)

            decision = Decision()
            weigh("classifier", current, anchor, against, decision)
            held += not decision.promote
            if decision.promote:
                current, anchor = night, decision.anchors.get("classifier", night)
        return held, skill[current]

    assert np.mean([month(0)[0] for _ in range(20)]) < 0.01 * 30
    # Unchecked, 30 nights would end at 0.70.
    assert np.mean([month(0.005)[1] for _ in range(20)]) > 0.77


def test_a_lead_over_the_baseline_is_lost_only_if_it_halves():
    def winner(score, clear):
        return Winner(
            "classifier", "accuracy", "m", score, None, None, "majority", 0.5, None, clear
        )

    evidence = Evidence("accuracy", Paired(100, 0.7, 0.6, 0.05, 0.01), None, False)
    assert lost_its_lead(winner(0.7, True), winner(0.55, False), evidence)
    assert not lost_its_lead(winner(0.7, True), winner(0.65, False), evidence)


def test_the_live_score_is_that_of_the_rows_never_seen():
    old = contestant(customers(600), "accuracy")
    promise = Score("m", "cv", "accuracy", 0.89, 0.89, 0.865, 0.915)
    fresh = customers(300, seed=1)
    live = promised(compared(old, pd.concat([customers(600), fresh])).live, promise, "1")
    right = old.predict(fresh).argmax(axis=1) == (fresh["label"] == "stay")
    assert (live.rows, live.metric, live.short) == (300, "accuracy", False)
    assert live.low < live.value == pytest.approx(right.mean())
    assert promised(compared(old, other_world(customers)).live, promise, "1").short
    assert compared(old, customers(600)).live is None


def test_skill_that_only_shuffled_folds_saw_is_not_missed():
    def month(seed):
        frame = customers(600, seed).assign(day=np.arange(600) // 20 + 30 * seed)
        spells = np.random.default_rng(seed).choice(CLASSES, 30).repeat(20)
        return frame.assign(clock=frame["day"], label=spells)

    flattered = contestant(month(0), model=memoriser)
    assert not compared(flattered, contestant(month(1), model=memoriser, time="day")).damage
    dated = [customers(600, seed).assign(day=np.arange(600) + 600 * seed) for seed in (0, 1)]
    assert "shuffled" in judged(dated[0], contestant(with_shuffled(dated[1]), time="day"))


def test_a_leak_that_marks_one_class_of_several_is_seen():
    def side(seed):
        actual = np.random.default_rng(seed).integers(0, 5, 600)
        found = contestant(customers(600, seed))
        return replace(found, actual=actual, held_out=np.full((600, 5), 0.2))

    old, new, everything = side(0), side(1), np.ones(600, bool)
    assert sudden_leak(old, new, everything, new.held_out) is None
    new.frame.loc[new.actual == 2, "age"] = 0
    assert sudden_leak(old, new, everything, new.held_out).columns == ["age"]
