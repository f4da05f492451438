import pytest
from plain_checks import Checker


@pytest.fixture
def checker(tmp_path):
    return Checker(tmp_path)
