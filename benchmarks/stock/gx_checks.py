"""Checks a CSV file with one suite of Great Expectations, and prints the failing rules' columns."""

import json
import sys
from pathlib import Path

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as gxe

suite = []
for rule in json.loads(Path(sys.argv[2]).read_text()):
    column = {"column": rule["column"]}
    if "min" in rule:
        bounds = {"min_value": rule["min"], "max_value": rule["max"]}
        suite.append(gxe.ExpectColumnValuesToBeBetween(**column, **bounds))
    elif "values" in rule:
        suite.append(gxe.ExpectColumnValuesToBeInSet(**column, value_set=rule["values"]))
    elif "pattern" in rule:
        suite.append(gxe.ExpectColumnValuesToMatchRegex(**column, regex=f"^{rule['pattern']}$"))
    elif "unique" in rule:
        suite.append(gxe.ExpectColumnValuesToBeUnique(**column))
    else:
        suite.append(gxe.ExpectColumnValuesToNotBeNull(**column, mostly=1 - rule["max_missing"]))

context = gx.get_context(mode="ephemeral")
context.variables.progress_bars = {"globally": False}
batch = context.data_sources.add_pandas("files").read_dataframe(pd.read_csv(sys.argv[1]))
results = batch.validate(gx.ExpectationSuite("rules", suite)).results
print(json.dumps([r.expectation_config.kwargs["column"] for r in results if not r.success]))
