"""Running the checks as plain functions, on a table that is read from CSV as a user's would be."""

import tomllib
from dataclasses import replace
from itertools import count, pairwise

import msgspec
import numpy as np
import pandas as pd

from tenfold.config.checks import with_suites
from tenfold.config.settings import DatasetSettings
from tenfold.quality.dataset import Dataset, Part
from tenfold.quality.parts import profile_part, stored_profile
from tenfold.quality.profiled_data import ProfiledData, target_of
from tenfold.quality.results import ProfiledPart, Validated
from tenfold.quality.rules import rules_of
from tenfold.quality.validate import Context, refuse_unusable_settings, validate
from tenfold.readers.load import read_source
from tenfold.store.stages import write_stage

NOW = pd.Timestamp("2025-06-01").timestamp()


class Checker:
    def __init__(self, folder):
        self.folder, self._names = folder, count()

    def settings(self, text=""):
        given = {"path": "data.csv", "target": "label"} | tomllib.loads(text)
        settings = msgspec.convert(given, DatasetSettings)
        return msgspec.structs.replace(settings, checks=with_suites(settings.checks, self.folder))

    def read(self, table, settings=""):
        path = self.folder / "data.csv"
        text = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
        path.write_text(text, encoding="utf-8")
        return read_source(path, self.settings(settings).read)

    def validated(self, table, settings="", *, parts=1, batch=10**9, **context):
        """With `parts`, the rows are cut into so many, whose profiles go through the store."""
        reading = self.read(table, settings) if isinstance(table, str | pd.DataFrame) else table
        settings = self.settings(settings)
        refuse_unusable_settings(settings)
        data = in_parts(reading, parts, batch)
        given = data.head, target_of(data.head, settings), rules_of(settings.checks)
        profiles = [profile_part(part, *given) for part in data.parts if part.rows]
        if parts > 1:
            stages = (self._stored(each.to_output(), ProfiledPart) for each in profiles)
            profiles = list(map(stored_profile, stages))
        profiled = ProfiledData(data, settings, profiles, is_quantity)
        return self._stored(validate(profiled, Context(NOW, **context)), Validated)

    def findings(self, *arguments, **options):
        return {each.check: each for each in self.validated(*arguments, **options).about.findings}

    def _stored(self, output, kind):
        return write_stage(self.folder / str(next(self._names)), output).view(kind)


def in_parts(reading, parts, batch):
    def part(name, start, end):
        frame, origin = reading.frame[start:end], reading.origin[start:end].reset_index(drop=True)

        def batches(columns):
            for first in range(0, len(frame), batch):
                yield frame[columns or list(frame)][first : first + batch].reset_index(drop=True)

        return Part(f"part-{name}", len(frame), batches, lambda: origin)

    edges = np.linspace(0, len(reading.frame), parts + 1).astype(int).tolist()
    head = replace(reading, frame=reading.frame[:0], origin=reading.origin[:0])
    return Dataset(head, [part(name, *ends) for name, ends in enumerate(pairwise(edges))])


def is_quantity(target):
    return target.type == "number" and target.distinct > 20
