"""A command that tells how it is being run. It is a warm child if it can be."""

import json
import os
import random
import sys
import time
from pathlib import Path

from tenfold.runtime.warm.client import run_warm


def describe(arguments):
    import numpy as np

    seen = {
        "folder": str(Path.cwd()),
        "environment": dict(os.environ),
        "umask": os.umask(0),
        "input": sys.stdin.read(),
        "encoding": sys.stdout.encoding,
        "terminal": [sys.stdout.isatty(), sys.stderr.isatty()],
        "files": [Path(name).read_text() for name in arguments],
    }
    print(json.dumps([seen, "prefect" in sys.modules, [random.random(), np.random.rand()]]))
    print("progress", file=sys.stderr)
    return 7


def wait(arguments):
    try:
        print(os.getpid(), flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        print("interrupted")
    return 130


if __name__ == "__main__":
    _, function, *arguments = sys.argv
    status = run_warm(Path(), f"probe:{function}", arguments)
    sys.exit(globals()[function](arguments) if status is None else status)
