"""Importing large libraries faster, in a process that is our own.

An import makes many objects and little garbage, and the collector would scan them again and again.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def resume_collecting() -> None:
    gc.freeze()
    gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        resume_collecting()
