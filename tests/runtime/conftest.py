import pytest


@pytest.fixture(autouse=True)
def _on_a_real_server(prefect_server):
    """See `bench`."""
