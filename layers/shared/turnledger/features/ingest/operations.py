"""Posting turns."""

from typing import Annotated, Literal, TypedDict, cast

from msgspec import Meta

from turnledger.base import times
from turnledger.base.bodies import json_object
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.requests import Id, Request, parse_redacted
from turnledger.base.errors import Forbidden, Invalid
from turnledger.base.jsontext import Json
from turnledger.base.roles import OWNERS, POSTERS
from turnledger.features.ingest.commit import store_turn
from turnledger.features.ingest.orphans import link_orphans
from turnledger.features.ingest.read_ahead import named_in_request
from turnledger.features.ingest.transaction import Result
from turnledger.features.ingest.uploads import UploadReply, consume_upload, create_upload
from turnledger.features.ingest.warnings import warnings_for
from turnledger.features.ingest.wire import WireTurn, normalise
from turnledger.record.reader import ProjectReader


class NewTurn(Request):
    turn: WireTurn | None = None
    upload_id: Id | None = None
    type: Literal["turn:complete"] | None = None
    replace: Annotated[bool, Meta(description="Owners only: rewrite the stored turn")] = False

    @classmethod
    def check_size(cls, arguments: Json) -> None:
        super().check_size(arguments)
        if isinstance(turn := arguments.get("turn"), dict):
            WireTurn.check_size(turn)


class PostReply(TypedDict):
    id: str
    requestId: str
    sessionId: str
    flowId: str | None
    sequence: int | None
    result: Result
    decisionIds: list[str]
    warnings: list[str]
    """What was stored without being understood."""


def post_turn(context: Context, new: NewTurn) -> PostReply:
    """Record a turn. Sending it again is safe: a turn only grows."""
    if new.replace and context.caller.role not in OWNERS:
        raise Forbidden("Only an owner may replace a turn; post without ?replace=true.")
    if new.turn and not new.upload_id:
        return _post(context, new.turn, new.replace)
    if new.turn or not new.upload_id:
        raise Invalid('Send one of {"turn": …} and {"uploadId": …}.')

    def use(data: bytes) -> Json:
        body = json_object(data)
        turn = parse_redacted(NewTurn, {"turn": body.get("turn") or body}).turn
        return dict(_post(context, cast(WireTurn, turn), new.replace))

    reply, repeated = consume_upload(context, new.upload_id, use)
    if repeated and reply["result"] in ("created", "updated"):
        reply["result"] = "unchanged"
    return cast(PostReply, reply)


def _post(context: Context, wire: WireTurn, replace: bool) -> PostReply:
    posted = normalise(wire)
    reader = ProjectReader.of(context)
    stored = store_turn(
        context.store,
        posted,
        at=times.now(),
        by=context.caller.name,
        role=context.caller.role,
        reader=reader,
        mode="replace" if replace else "grow",
        early=context.early,
        also=lambda turn: link_orphans(context.store, turn, posted.envelope, context.caller.role),
    )
    known = stored.turn or posted
    return {
        "id": known.id,
        "requestId": known.request_id,
        "sessionId": known.session_id,
        "flowId": reader.flow_id(stored.flow_id),
        "sequence": stored.turn.sequence if stored.turn else None,
        "result": stored.result,
        "decisionIds": stored.decision_ids,
        "warnings": warnings_for(wire, posted),
    }


POST_TURN = Operation(
    "POST",
    "/api/gv/turns",
    post_turn,
    POSTERS,
    PostReply,
    status=lambda reply: 201 if reply["result"] == "created" else 200,
    tool="konui_create_turn",
    reads_first=named_in_request,
)
OPERATIONS = (
    POST_TURN,
    Operation("POST", "/api/gv/uploads", create_upload, POSTERS, UploadReply, 201),
)
