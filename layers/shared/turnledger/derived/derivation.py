"""The derivation: a turn's head, log and share of the totals, as a function of its record.

A post runs it, and a rebuild runs it again. What outnumbers a transaction follows in `reconcile`.
"""

from msgspec import Struct, structs, to_builtins

from turnledger.agents.tools import tools_of
from turnledger.base import times
from turnledger.base.ids import digest
from turnledger.base.jsontext import Json, encode
from turnledger.base.spend import POSTED_COUNTS
from turnledger.base.storage.transactions import Transaction
from turnledger.base.storage.upgrade import DERIVATION
from turnledger.derived.attribution import branch_of, session_takes
from turnledger.derived.evidence.timeline import draw_timeline, link_events
from turnledger.derived.facts import find_facts
from turnledger.derived.placement import Placement
from turnledger.derived.rollup import first_signals
from turnledger.derived.sketches import checksums, draw_sketches, save_sketches
from turnledger.derived.spending import pricing_gaps, usage_lines, with_results
from turnledger.derived.titles import offer_title
from turnledger.record.event_log import pack_log
from turnledger.record.evidence import Evidence
from turnledger.record.facts import Facts, Tokens
from turnledger.record.flows import SESSIONS
from turnledger.record.membership import attribute_session
from turnledger.record.posted import Posted, earlier_versions
from turnledger.record.projects import Attribution, counted_in
from turnledger.record.totals import Totals, short_hash
from turnledger.record.tree import tree_of
from turnledger.record.turn_saving import save_turn
from turnledger.record.turns import BLOB_PREFIX, Excerpt, Outcome, Share, Turn, text_of

_PROMPT_CHARS = 500
_ANSWER_CHARS = 100
_TASK_CHARS = 80
# Hooks post only when an agent pauses, and one may work for an hour or more without.
_SILENT_MILLIS = 2 * 3600 * 1000
_EPOCH = times.from_millis(0)


class Draft(Struct, frozen=True):
    """A turn that one transaction will make visible, once its log is stored."""

    turn: Turn
    share: Share
    log: bytes
    sketches: dict[str, bytes]


def derive(posted: Posted, placement: Placement, old: Turn | None, *, at: str, by: str) -> Draft:
    """Reads and writes nothing. `old` gives only the turn's key and the name of its log."""
    key = old.key if old else posted.request_id
    envelope, events = posted.envelope, posted.events
    prompt, answer = text_of(envelope, "prompt"), text_of(envelope, "response")
    created_at = _created_at(envelope, at)
    project, root, basis = structs.astuple(placement.attribution)
    evidence = _evidence(posted, answer, root)
    usage = usage_lines(posted, placement, at=created_at, by=by)
    spent = Totals.sum(line.totals for line in usage)
    gaps = pricing_gaps(envelope, placement.prices, created_at)
    facts = find_facts(posted, evidence, created_at, spent, gaps)
    log, data = pack_log(
        f"{BLOB_PREFIX}{key}~",
        # With the earlier blob in it a name never recurs, so one that lost is safe to delete.
        digest(old and old.log.blob, posted.session_id, posted.parent),
        {
            "events": map(encode, events),
            "turn": [encode(envelope)],
            "facts": [encode(facts)],
            "calls": map(encode, evidence.calls),
            "edits": map(encode, evidence.edits),
            "written": map(encode, evidence.written),
            "choices": map(encode, evidence.choices),
            "links": map(encode, link_events(len(events), evidence)),
            "timeline": [encode(draw_timeline(events, evidence, envelope.get("createdAt")))],
        },
    )
    sketches = draw_sketches(evidence.written, evidence.commits, project)
    metrics = envelope.get("metrics", {})
    turn = Turn(
        key=key,
        id=posted.id,
        request_id=posted.request_id,
        session_id=posted.session_id,
        state="posted",
        parent=posted.parent,
        partial=posted.partial,
        created_at=created_at,
        posted_at=at,
        posted_by=by,
        derivation=DERIVATION,
        project=project,
        root=root,
        basis=basis,
        branch=branch_of(envelope),
        agent=envelope.get("provider"),
        parent_time=placement.parent_time,
        task=(envelope.get("task") or prompt)[:_TASK_CHARS] if posted.parent else None,
        outcome=envelope.get("outcome") or _outcome(events),
        running_until=_running_until(posted, at),
        prompt=Excerpt.of(prompt, _PROMPT_CHARS),
        answer=Excerpt.of(answer, _ANSWER_CHARS),
        reworded=sum(bool(each.get("reworded")) for each in earlier_versions(envelope)),
        total_ms=_total_ms(envelope),
        ttfe_ms=round(metrics["ttfeMs"]) if "ttfeMs" in metrics else None,
        tokens=Tokens(*map(metrics.get, POSTED_COUNTS.values())),
        first_signals=first_signals(facts),
        facts=facts.head(),
        log=log,
        sketches=checksums(sketches),
    )
    return Draft(
        turn, Share(_totals(turn, facts), with_results(usage, turn, facts)), data, sketches
    )


def save_derived(tx: Transaction, turn: Turn, draft: Draft, old: Turn | None) -> Turn:
    """Put a draft's head, in its state and with its sequence, in the place of the old one."""
    if old:
        turn = structs.replace(turn, check=old.check, resolved=old.resolved)
    if old and old.log.blob == turn.log.blob:
        turn = structs.replace(
            turn, facts=old.facts, first_signals=old.first_signals, retired=old.retired
        )
    elif old:
        has_subagents = old.facts.unrolled or old.facts.count("subagents") > 0
        facts = structs.replace(turn.facts, unrolled=has_subagents)
        turn = structs.replace(turn, facts=facts, retired=[*old.retired, old.log.blob])
    # A turn that is only opened counts as a turn of its session, and has used no model yet.
    share = draft.share
    counted = {"posted": share.marked(turn.facts), "opened": Share(share.totals)}.get(turn.state)
    if session := tx.get(SESSIONS, turn.session_id):
        had = old.attribution if old else Attribution()
        # Only a change of attribution moves a session, so that a rebuild does not.
        if had != turn.attribution and session_takes(session.attribution, turn.attribution, had):
            attribute_session(tx, session, turn.attribution)
        offer_title(tx, turn)
    save_turn(tx, turn, counted)
    save_sketches(tx, turn, draft.sketches, old)
    return turn


def _evidence(posted: Posted, answer: str, root: str | None) -> Evidence:
    envelope, tree = posted.envelope, tree_of(posted.envelope)
    if not (posted.events or answer or tree):
        return Evidence()
    # A prompt waits while its turn is opened, and the tables of evidence are slow to import.
    from turnledger.derived.evidence.examine import examine

    cwd, tools = envelope.get("cwd"), tools_of(envelope)
    return examine(posted.events, cwd=cwd, answer=answer, tools=tools, root=root, tree=tree)


def _created_at(envelope: Json, posted_at: str) -> str:
    """The turn's own date, unless no working clock could have given it."""
    own: str = envelope.get("createdAt") or envelope.get("completedAt") or posted_at
    ahead = times.millis_between(posted_at, own) or 0
    return own if own >= _EPOCH and ahead <= times.DAY_SECONDS * 1000 else posted_at


def _running_until(posted: Posted, posted_at: str) -> str | None:
    if posted.envelope.get("outcome") != "running":
        return None
    last_event = posted.events[-1] if posted.events else {}
    signs = [*map(posted.envelope.get, ("createdAt", "completedAt")), last_event.get("at")]
    # A transcript may be imported long after. A runner that posts its turn is at work on it.
    signs += [] if "reader" in posted.envelope else [posted_at]
    latest = max(times.millis_or_none(sign) or 0 for sign in signs)
    return times.from_millis(min(max(latest, 0), times.LATEST_MILLIS) + _SILENT_MILLIS)


def _totals(turn: Turn, facts: Facts) -> Totals:
    """A subagent adds its tokens and its work, but its time is within its parent's."""
    figures = {
        **({} if turn.parent else {"turns": 1, "durationMs": turn.total_ms}),
        **to_builtins(turn.tokens),
        **counted_in(turn.project),
        "cost": facts.cost,
        "unpriced": 1 if facts.unpriced else None,
        "commitsWithoutSha": sum(not commit.sha for commit in facts.commits) or None,
    }
    hashes = [short_hash(path) for path in facts.files]
    shas = [commit.sha for commit in facts.commits if commit.sha]
    return Totals.of(figures, {"files": facts.files, "fileHashes": hashes, "commits": shas})


def _outcome(events: list[Json]) -> Outcome:
    return "error" if events and events[-1]["type"] == "error" else "completed"


def _total_ms(envelope: Json) -> int | None:
    if "totalMs" in envelope.get("metrics", {}):
        total: int = round(envelope["metrics"]["totalMs"])
        return total
    return times.millis_between(envelope.get("createdAt"), envelope.get("completedAt"))
