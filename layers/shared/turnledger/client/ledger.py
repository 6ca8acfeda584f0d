"""A named, typed method for each thing that a runner or a reviewer does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import msgspec

from turnledger.base.errors import NotFound
from turnledger.base.ids import is_id
from turnledger.base.jsontext import Json
from turnledger.client.base import BaseClient, route, wire_names

if TYPE_CHECKING:  # A client has no use for the features that these modules load.
    from turnledger.features.decisions.views import DecisionView
    from turnledger.features.flows.turn_context import TurnContext
    from turnledger.features.flows.views import FlowView
    from turnledger.features.ingest.operations import PostReply
    from turnledger.features.kontasks.views import KontaskLine, KontaskView
    from turnledger.features.projects import ProjectView
    from turnledger.features.search.operations import TurnMatch
    from turnledger.features.turns.brief.shapes import Brief
    from turnledger.features.turns.lists import TurnLine
    from turnledger.features.turns.matches import EventMatch
    from turnledger.features.turns.pages import Change, Event, ToolCall
    from turnledger.features.turns.summary import Summary

TURN_CONTEXT = "/api/gv/turn-context"
PROJECTS = "/api/gv/projects"
REVIEW = "/api/gv/review"
WHY = "/api/gv/why"
RESUME, DIGEST = "/api/gv/resume", "/api/gv/digest"
TURNS = "/api/gv/turns"
TURN = "/api/gv/turns/{}"


class Client(BaseClient):
    """`Client(url, token)`. Keyword arguments are the API's, in snake_case.

    Iterators fetch one page at a time, as they are read.
    """

    def post_turn(self, turn: Mapping[str, Any], *, replace: bool = False) -> PostReply:
        """Record a turn of either shape and any size up to 64 MB. It is safe to repeat."""
        return cast("PostReply", self.post_large(TURNS, {"turn": turn}, replace=replace or None))

    def open_turn(self, session_id: str, **members: object) -> TurnContext:
        """Open a turn as running, and get the text to put before the agent's prompt."""
        body = wire_names({"session_id": session_id, **members})
        return cast("TurnContext", self.request("POST", TURN_CONTEXT, body))

    def turns(self, **filters: object) -> Iterator[TurnLine]:
        """Newest first."""
        return self.items(TURNS, "turns", **filters)

    def summary(self, id: str, *, max_bytes: int | None = None) -> Summary:
        return cast("Summary", self.get(route(TURN, id), max_bytes=max_bytes))

    def brief(self, id: str, *, max_bytes: int | None = None) -> str:
        """The facts to judge a turn by, as a few hundred tokens of text."""
        return self.text(route(TURN, id), mode="brief", max_bytes=max_bytes)

    def brief_facts(self, id: str) -> Brief:
        """The same facts as data, with nothing left out."""
        from turnledger.features.turns.brief.shapes import Brief

        return msgspec.convert(self.whole(route(TURN, id), mode="facts"), Brief)

    def turn(self, id: str) -> Json:
        """The turn as a GvTurn without its events, with nothing clipped."""
        return cast(Json, self.whole(route(TURN, id), mode="full", limit=1))

    def events(self, id: str, *, offset: int = 0) -> Iterator[Event]:
        """With nothing clipped, as are `event`, `tool_calls` and `changes`."""
        return self.whole_items(route(f"{TURN}/events", id), "events", offset)

    def event(self, id: str, index: int | str) -> Event:
        """By its number, or `prompt` or `response`."""
        return cast("Event", self.whole(route(f"{TURN}/events/{{}}", id, index)))

    def tool_calls(self, id: str) -> Iterator[ToolCall]:
        return self.whole_items(route(f"{TURN}/tool-calls", id), "toolCalls")

    def changes(self, id: str, *, file: str | None = None, net: bool = False) -> Iterator[Change]:
        return self.whole_items(route(f"{TURN}/changes", id), "changes", file=file, net=net or None)

    def search_turn(
        self, id: str, pattern: str | None = None, **filters: object
    ) -> Iterator[EventMatch]:
        return self.items(route(f"{TURN}/search", id), "matches", pattern=pattern, **filters)

    def search(self, q: str, **filters: object) -> Iterator[TurnMatch]:
        """Words and quoted phrases, across all turns."""
        return self.items("/api/gv/search", "matches", q=q, **filters)

    def resume(self, **query: object) -> str:
        """Where a project's work stands, as at most 400 tokens of text."""
        return self.text(RESUME, **query)

    def digest(self, **query: object) -> str:
        """What happened in each project, as Markdown."""
        return self.text(DIGEST, **query)

    def delete_turn(self, id: str) -> None:
        self.request("DELETE", route(TURN, id))

    def projects(self, **filters: object) -> Iterator[ProjectView]:
        """By name."""
        return self.items(PROJECTS, "projects", **filters)

    def rename_project(self, name: str, new_name: str) -> ProjectView:
        return cast("ProjectView", self.request("PATCH", self._project(name), {"scope": new_name}))

    def merge_project(self, name: str, into: str) -> ProjectView:
        path = f"{self._project(name)}/merge"
        return cast("ProjectView", self.request("POST", path, {"into": into}))

    def _project(self, name: str) -> str:
        """A path takes a project's id, since a name may hold any character."""
        found = next(self.projects(scope=name), None) if name else None
        if found is None and not is_id(name):
            raise NotFound(f"There is no project {name}; list the projects to find its name.")
        return route(f"{PROJECTS}/{{}}", found["id"] if found else name)

    def create_flow(self, flow: Mapping[str, Any]) -> FlowView:
        return cast("FlowView", self.request("POST", "/api/gv/flows", flow))

    def flows(self, **filters: object) -> Iterator[FlowView]:
        return self.items("/api/gv/flows", "flows", **filters)

    def flow(self, id: str) -> FlowView:
        return cast("FlowView", self.whole(route("/api/gv/flows/{}", id)))

    def update_flow(self, id: str, **changes: object) -> FlowView:
        return cast(
            "FlowView", self.request("PATCH", route("/api/gv/flows/{}", id), wire_names(changes))
        )

    def create_decision(self, decision: Mapping[str, Any]) -> DecisionView:
        return cast("DecisionView", self.request("POST", "/api/gv/decisions", decision))

    def decisions(self, **filters: object) -> Iterator[DecisionView]:
        return self.items("/api/gv/decisions", "decisions", **filters)

    def decision(self, id: str) -> DecisionView:
        return cast("DecisionView", self.whole(route("/api/gv/decisions/{}", id)))

    def update_decision(self, id: str, status: str, *, note: str | None = None) -> DecisionView:
        body = wire_names({"status": status, "note": note})
        return cast("DecisionView", self.request("PATCH", route("/api/gv/decisions/{}", id), body))

    def create_kontask(self, kontask: Mapping[str, Any]) -> KontaskView:
        return cast("KontaskView", self.request("POST", "/api/kontasks", kontask))

    def kontasks(self, **filters: object) -> Iterator[KontaskLine]:
        return self.items("/api/kontasks", "kontasks", **filters)

    def kontask(self, id: str) -> KontaskView:
        return cast("KontaskView", self.whole(route("/api/kontasks/{}", id)))

    def answer_kontask(
        self, id: str, choice: str, *, card_revision: int | None = None
    ) -> KontaskView:
        body = wire_names({"choice": choice, "card_revision": card_revision})
        return cast("KontaskView", self.request("PATCH", route("/api/kontasks/{}", id), body))
