"""An address with a secret, however it is written or given."""

import pytest
from workbench import customers

from tenfold.config.secrets import public_address


@pytest.mark.parametrize("options", ["user=me@corp&password=hunter2", "password=p@hunter2"])
def test_a_password_among_the_options_is_not_shown(options):
    assert "hunter2" not in public_address(f"postgresql://db:5432/shop?{options}")


def test_a_refused_address_is_not_repeated(bench):
    bench.configure()
    bench.write("data.csv", customers())
    address = "https://me:hunter2@127.0.0.1/old.csv"
    for words in ([address], ["d", "--against", address]):
        reply = bench.cli("check", *words, "--json")
        assert (reply.status, "hunter2" in reply.out + reply.err) == (2, False)
    assert not (bench.root / "data").exists()
