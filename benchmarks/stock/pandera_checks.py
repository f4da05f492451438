"""Checks a CSV file with pandera, and prints the failing rules' columns."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pandera.pandas as pa

checks, unique = defaultdict(list), set()
for rule in json.loads(Path(sys.argv[2]).read_text()):
    own = checks[rule["column"]]
    if "min" in rule:
        own.append(pa.Check.in_range(rule["min"], rule["max"]))
    elif "values" in rule:
        own.append(pa.Check.isin(rule["values"]))
    elif "pattern" in rule:
        own.append(pa.Check.str_matches(f"^{rule['pattern']}$"))
    elif "unique" in rule:
        unique.add(rule["column"])
    else:
        most = rule["max_missing"]
        own.append(pa.Check(lambda values, m=most: values.isna().mean() <= m, ignore_na=False))

columns = {n: pa.Column(checks=own, nullable=True, unique=n in unique) for n, own in checks.items()}
try:
    pa.DataFrameSchema(columns).validate(pd.read_csv(sys.argv[1]), lazy=True)
    print("[]")
except pa.errors.SchemaErrors as errors:
    print(json.dumps(errors.failure_cases["column"].unique().tolist()))
