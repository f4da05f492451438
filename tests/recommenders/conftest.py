"""Recommendation's stages as plain functions, with no checks, report or registry."""

from dataclasses import replace
from itertools import count

import pytest

from tenfold.config.project import parse_settings
from tenfold.problems.joining import join_splits
from tenfold.problems.recommendation import problem
from tenfold.problems.recommendation.results import EvaluatedRecommender, PreparedRatings
from tenfold.problems.results import Candidate
from tenfold.readers.frames import read_frame
from tenfold.store.stages import Output, write_stage


class Lab:
    def __init__(self, root):
        self.folders = (root / str(number) for number in count())

    def settings(self, text):
        return parse_settings(f'[datasets.d]\npath = "d.csv"\n{text}').datasets["d"]

    def prepare(self, data, text="", current=None):
        """From a frame or a reading."""
        settings = self.settings(text)
        data = data if hasattr(data, "origin") else read_frame(data, settings.read)
        data = replace(data, origin=data.origin.assign(row=data.origin.index))
        return self.store(problem.prepare(data, settings, current, None)).view(PreparedRatings)

    def plans(self, prepared, text=""):
        return {plan.name: plan for plan in problem.plan(prepared.design, self.settings(text))}

    def evaluate(self, prepared, plan, splits=None):
        splits = splits or prepared.design.splits
        results = [problem.score_split(prepared, plan, split).tables for split in splits]
        tables = join_splits(plan.name, splits, results)
        tables |= problem.summarise(prepared, tables, plan).tables
        return self.store(Output(tables)).view(EvaluatedRecommender)

    def scores(self, prepared, plan, protocol="cv"):
        splits = [split for split in prepared.design.splits if split.protocol == protocol]
        return self.evaluate(prepared, plan, splits).scores.set_index("metric")["value"]

    def candidate(self, data, model, text="", *, evaluated=False):
        prepared = self.prepare(data, text)
        plan = self.plans(prepared, text)[model]
        scores = self.evaluate(prepared, plan) if evaluated else None
        trained = self.store(problem.train(prepared, plan, scores))
        return Candidate(plan, None, prepared, trained, scores)

    def store(self, output):
        return write_stage(next(self.folders), output)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
