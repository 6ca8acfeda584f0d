"""A client that goes through the real handler, and turns to post with it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace

from turnledger.base.roles import Caller
from turnledger.base.settings import Settings
from turnledger.derived.index.indexer import drain
from turnledger.serve.http.app import App
from turnledger.serve.http.functions import endpoints
from turnledger.serve.http.gateway import body_of, event_for

_SEARCHES = ("/api/gv/search", "/search")


def scratch_settings(settings=None):
    """Settings whose search cache is in the test's own home."""
    return replace(settings or Settings(), index_cache=Path.home() / "index-cache")


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Api:
    """`get`, `post`, `patch` and `delete` expect success; `request` returns whatever came."""

    app: App
    token: str | None = None
    log: list = field(default_factory=list)

    @classmethod
    def over(cls, store, settings=None):
        """A client with an owner's token."""
        log = []
        api = cls(App(endpoints(), store, scratch_settings(settings), log.append), log=log)
        return api.acting_as("owner")

    @property
    def store(self):
        return self.app.store

    def acting_as(self, role, **grant):
        body = json.dumps({"role": role, "name": role, **grant}).encode()
        made = self.app(event_for("POST", "/api/gv/tokens", "", {}, body), caller=Caller("owner"))
        return self.with_token(json.loads(made["body"])["token"])

    def with_token(self, token):
        return Api(self.app, token, self.log)

    def request(self, method, path, body=None, /, *, headers=None, **query):
        data = (
            body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        )
        if self.store.folder is None and (path in _SEARCHES or b"konui_search" in data):
            drain(self.store, scratch_settings(), seconds=None)  # As the indexer function would.
        sent = {"host": "ledger.test", **(headers or {})}
        if self.token:
            sent["authorization"] = f"Bearer {self.token}"
        reply = self.app(event_for(method, path, urlencode(query), sent, data))
        if reply["statusCode"] == 500:
            raise self.log[-1].fault
        return Reply(reply["statusCode"], reply["headers"], body_of(reply))

    def _succeed(self, method, path, body=None, /, **query):
        reply = self.request(method, path, body, **query)
        assert reply.status < 300, reply.body
        return reply.json if reply.body else None

    def get(self, path, /, **query):
        return self._succeed("GET", path, **query)

    def post(self, path, body=None, /, **query):
        return self._succeed("POST", path, body, **query)

    def patch(self, path, body, /, **query):
        return self._succeed("PATCH", path, body, **query)

    def delete(self, path, /, **query):
        return self._succeed("DELETE", path, **query)

    def refused(self, method, path, body=None, /, **query):
        """The status and the message of a request that must fail in the one error shape."""
        reply = self.request(method, path, body, **query)
        assert reply.status >= 400, reply.body
        assert reply.json.keys() == {"success", "code", "error"}
        return reply.status, reply.json["error"]

    def post_turn(self, turn, **query):
        return self.post("/api/gv/turns", {"turn": turn}, **query)

    def summary(self, name="t1", **query):
        return self.get(f"/api/gv/turns/{name}", **query)

    def listed(self, path, name, /, **query):
        """Every item of a list, through its cursors."""
        items = []
        while True:
            page = self.get(path, **query)
            items += page[name]
            if page["nextCursor"] is None:
                return items
            query["cursor"] = page["nextCursor"]


@pytest.fixture
def api(store):
    """An owner's client, on each store."""
    return Api.over(store)


def turn_with(*steps, id="t1", **members):
    """A turn whose events are the steps' in order; a step is an event or a list of them."""
    events = []
    for number, step in enumerate(steps):
        paired = {"toolUseId": f"call{number}"}
        events += [event | paired for event in step] if isinstance(step, list) else [step]
    turn = {"id": id, "sessionId": "s1", "prompt": "Fix the parser", "workingHistory": events}
    return turn | members


def say(text):
    return {"type": "text", "text": text}


def call(tool, arguments, output="", *, error=False):
    result = {"type": "tool_result", "tool": tool, "output": output}
    use = {"type": "tool_use", "tool": tool, "input": arguments}
    return [use, result | {"isError": True} if error else result]


def bash(command, output="", *, error=False):
    return call("Bash", {"command": command}, output, error=error)


def edit(path, old="old\n", new="new\n", *, error=False):
    return call("Edit", {"file_path": path, "old_string": old, "new_string": new}, error=error)


def commit(sha, subject="Fix the parser"):
    return bash(f"git commit -m '{subject}'", f"[main {sha}] {subject}\n 1 file changed")
