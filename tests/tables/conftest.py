import pytest

from tenfold.stages.threads import single_threaded


@pytest.fixture(autouse=True)
def one_thread():
    """As within a task. Idle BLAS and OpenMP threads spin, which slows small fits many times."""
    with single_threaded():
        yield
