"""Every fold of every model reads the same stage, so the last one stays loaded."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tenfold.store.stages import Stage

T = TypeVar("T")


def last_loaded(read: Callable[[Stage], T]) -> Callable[[Stage], T]:
    """Unlike with `lru_cache`, threads wait for one reading, and the old one is freed first."""
    loaded: dict[tuple[Path, str], T] = {}
    lock = threading.Lock()

    def load(stage: Stage) -> T:
        key = stage.path, stage.digest
        with lock:
            if key not in loaded:
                loaded.clear()
                loaded[key] = read(stage)
            return loaded[key]

    return load
