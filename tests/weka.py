"""Live Weka as an oracle, for tests and benchmarks."""

import os
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def ask(jars, questions):
    """The answer to each (job, file, J48's options). Oracle.java has the jobs."""
    with tempfile.TemporaryDirectory() as home:
        listing = Path(home, "questions")
        listing.write_text("".join(f"{job}\t{file}\t{rest}\n" for job, file, rest in questions))
        flags = ["-Dweka.packageManager.offline=true", "-Duser.timezone=UTC", "-Xmx6g", "-Xss64m"]
        source = Path(__file__).with_name("Oracle.java")
        done = subprocess.run(
            ["java", *flags, "-Dfile.encoding=UTF-8", "-cp", f"{jars}/*", source, listing],
            env=os.environ | {"WEKA_HOME": home},
            capture_output=True,
            check=True,
        )
    return done.stdout.decode().split("\1")[:-1]


def tree_lines(output):
    return output.split("------------------\n")[1].split("\nNumber of Leaves")[0].strip("\n")


def write_arff(path, frame, weights=None):
    """For a frame of numbers and of Categoricals whose values need no quotes."""
    header = "@relation synthetic\n"
    for name, dtype in frame.dtypes.items():
        nominal = isinstance(dtype, pd.CategoricalDtype)
        header += (
            f"@attribute {name} {'{' + ','.join(dtype.categories) + '}' if nominal else 'real'}\n"
        )
    if weights is not None:
        frame = frame.assign(_weight=[f"{{{weight}}}" for weight in weights])
    Path(path).write_text(f"{header}@data\n{frame.to_csv(header=False, index=False, na_rep='?')}")
    return path
