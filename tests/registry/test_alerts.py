import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from workbench import customers, with_shuffled


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(body["text"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hook(bench, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HOOK", f"http://127.0.0.1:{server.server_port}/secret-part")
        bench.configure(
            'models.c45 = {}\nchecks = [{ min_rows = 99 }]\n[alerts]\nwebhook_env = "HOOK"'
        )
        yield server
        server.shutdown()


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
