import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random

import pytest

from tests.ledger import bash, turn_with
from turnledger.base.errors import Forbidden, NotFound, Unavailable
from turnledger.client import Client
from turnledger.client.transport import Response

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


@pytest.fixture
def server(served):
    return served


class Scripted:
    is_remote = True

    def __init__(self, *replies):
        self.replies, self.keys = list(replies), []

    def send(self, request):
        self.keys.append(request.headers["idempotency-key"])
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return reply


def test_retries_honour_retry_after_and_keep_one_key(monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    transport = Scripted(Unavailable("down"), Response(429, b"", "7"), Response(201, b'{"id":"f"}'))
    assert Client(transport).create_flow({"title": "x"}) == {"id": "f"}
    assert pauses[1] == 7
    assert transport.keys == [transport.keys[0]] * 3
    with pytest.raises(Unavailable, match="HTTP 502"):
        Client(Scripted(*[Response(502, b"Bad gateway")] * 2), retries=1).create_flow({})


def test_refusals_are_raised_as_their_class(server):
    with pytest.raises(NotFound, match="There is no turn nope"):
        server.client().summary("nope")
    with pytest.raises(Forbidden):
        server.client("reader").post_turn(turn_with())


def test_large_turn_is_uploaded_and_read_back_whole(server):
    noise = Random(1).randbytes(4_500_000).hex(" ", 4)
    with server.client() as client:
        client.post_turn(turn_with(bash("cat", noise), *[bash("ls")] * 150, id="large"))
        events = list(client.events("large"))
    assert "POST /api/gv/uploads/{id}" in server.log()
    assert [event["index"] for event in events] == list(range(302))
    assert events[1]["output"] == noise


class Proxy(BaseHTTPRequestHandler):
    """Replies for any site, with what it was asked."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        seen = {"url": self.path, "login": self.headers["proxy-authorization"]}
        self.wfile.write(json.dumps(seen).encode())

    def log_message(self, *_):
        pass


def test_proxy_of_the_environment_is_used_but_never_for_this_machine(server, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("http_proxy", f"ana:p%40ss@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        assert "turns" in server.client().get("/api/gv/turns")
        seen = Client("http://ledger.invalid/base/", "token", retries=0).get("/health")
    assert seen == {"url": "http://ledger.invalid/base/health", "login": "Basic YW5hOnBAc3M="}


def test_service_that_is_down_is_named_with_the_cause():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        site = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(Unavailable, match=rf"No reply from {site} \(\[Errno \d+\] Connection"):
            Client(f"http://{site}", "token", retries=0).get("/health")


@pytest.mark.parametrize("module", ["turnledger.features", "pydantic"])
def test_client_does_not_import(module):
    check = f"import sys, turnledger.client.http; sys.exit({module!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize(
    ("needs", "runner", "example", "name"),
    [
        (sys.executable, sys.executable, "post_turn.py", "post.py"),
        ("curl", "sh", "post_turn.sh", "post.sh"),
        ("node", "node", "post_turn.ts", "post.mjs"),  # Its types are all inferred.
    ],
)
def test_documented_example_posts_its_turn(server, tmp_path, needs, runner, example, name):
    if not shutil.which(needs):
        pytest.skip(f"{needs} is not installed")
    turn = tmp_path / "turn.json"
    turn.write_text((EXAMPLES / "turn.json").read_text().replace("run-42", name))
    script = shutil.copy(EXAMPLES / example, tmp_path / name)
    subprocess.run([runner, script, turn], env=os.environ | server.environment, check=True)
    assert server.client().summary(name)["tests"]["last"] == "passed"
