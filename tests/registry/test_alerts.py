import socket

import pytest
from webhook import webhook
from workbench import customers, with_shuffled

from tenfold.config.project import open_project
from tenfold.registry.alerts import alert_body, send_alert


@pytest.fixture
def hook(bench, monkeypatch):
    with webhook() as server:
        monkeypatch.setenv("HOOK", server.address)
        bench.configure(
            'models.c45 = {}\nchecks = [{ min_rows = 99 }]\n[alerts]\nwebhook_env = "HOOK"'
        )
        yield server


def test_each_kind_of_trouble_is_told_once(bench, hook):
    bench.feed(customers())
    assert hook.received == []
    for data, status in ((customers(50), 1), (with_shuffled(customers()), 3), ('a,b\n"1', 2)):
        bench.feed(data, expect=status)
        bench.run(expect=status)
    (bench.root / "data/processed/d/.running").touch()  # what a killed run leaves
    bench.feed(customers(400))
    kinds = ["failed_checks", "held", "error", "crashed"]
    assert len(hook.received) == len(kinds)
    assert all(kind in text for kind, text in zip(kinds, hook.received, strict=True))


def test_a_failed_alert_changes_nothing_and_is_sent_again(bench, hook):
    hook.status = 500
    bench.write("data.csv", customers(50))
    reply = bench.cli("run")
    assert reply.status == 1
    assert "not delivered" in reply.err
    assert "secret-part" not in reply.err
    hook.status = 200
    bench.run(expect=1)
    bench.run(expect=1)
    assert len(hook.received) == 2


def test_users_text_cannot_mention_a_slack_channel(bench, hook):
    bench.feed(customers().rename(columns={"label": "<!channel>"}), expect=2)
    [text] = hook.received
    assert "&lt;!channel&gt;" in text


def test_only_slack_is_told_not_to_read_markup():
    assert alert_body("https://hooks.slack.com/services/x", "a") == {"text": "a", "mrkdwn": False}
    assert alert_body("https://chat.googleapis.com/v1/spaces/x", "a") == {"text": "a"}


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
def test_an_alert_to_this_machine_ignores_proxies(bench, hook, monkeypatch, scheme):
    with socket.socket() as closed:  # bound but not listening, so it refuses every connection
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "fd00::/8")
        assert send_alert(open_project(bench.root), "text")


def test_any_other_alert_goes_through_the_proxy(bench, hook, monkeypatch):
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{hook.server_port}")
    monkeypatch.setenv("no_proxy", "fd00::/8")
    monkeypatch.setenv("HOOK", "http://hook.invalid/")
    assert send_alert(open_project(bench.root), "text")
    assert hook.received == ["text"]
