"""Small transcripts, built record by record."""

import json
from itertools import count

from turnledger.transcripts.reading import Skipped, read_file

_serial = count(1)


def at(second):
    return f"2026-03-01T10:{second // 60:02}:{second % 60:02}.000Z"


def jsonl(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(records if isinstance(records, bytes) else jsonl(records))
    return path


def split(items):
    """The turns, and the line and reason of each thing skipped."""
    items = list(items)
    turns = [item for item in items if not isinstance(item, Skipped)]
    return turns, [(item.line, item.reason) for item in items if isinstance(item, Skipped)]


def read(folder, records, **options):
    """The turns of a transcript from which nothing may be skipped."""
    turns, skipped = split(read_file(write(folder / "s1.jsonl", records), **options))
    assert skipped == []
    return turns


def outline(turn):
    return [
        (event["type"], event.get("text", event.get("tool"))) for event in turn["workingHistory"]
    ]


def record(kind, second, **fields):
    common = {"uuid": f"u{next(_serial)}", "sessionId": "s1", "cwd": "/work/shop"}
    return {"type": kind, "timestamp": at(second), **common, **fields}


def user(second, content, **fields):
    return record("user", second, message={"role": "user", "content": content}, **fields)


def assistant(second, block, *, message_id=None, model="claude-a", output=5, stop=None, **fields):
    message = {
        "id": message_id or f"m{next(_serial)}",
        "model": model,
        "content": [block],
        "stop_reason": stop,
        "usage": {"input_tokens": 2, "output_tokens": output, "cache_read_input_tokens": 100},
    }
    return record("assistant", second, message=message, **fields)


def say(second, text, **fields):
    return assistant(second, {"type": "text", "text": text}, **fields)


def call(second, call_id, tool="Bash", given=None, **fields):
    block = {"type": "tool_use", "id": call_id, "name": tool, "input": given or {"command": "ls"}}
    return assistant(second, block, **fields)


def result(second, call_id, output="ok", *, error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": error}
    return user(second, [block], **fields)


def spawn(second, call_id, prompt):
    return call(second, call_id, "Task", {"prompt": prompt, "description": f"About {prompt}"})


def progress(second, call_id, agent_id, inner):
    data = {"type": "agent_progress", "agentId": agent_id, "message": inner}
    return record("progress", second, data=data, parentToolUseID=call_id)


def claude_session():
    return [
        user(0, "Fix the café total", uuid="t1", promptId="p1", gitBranch="main"),
        spawn(1, "c1", "find it"),
        progress(2, "c1", "a1", user(2, "find it")),
        progress(3, "c1", "a1", call(3, "c2")),
        result(4, "c1", "cart.py", toolUseResult={"agentId": "a1", "status": "completed"}),
        record("queue-operation", 5, operation="enqueue", content="add a test"),
        record("attachment", 6, attachment={"type": "queued_command", "prompt": "add a test"}),
        say(7, "Fixed."),
        user(10, "<command-name>/ship</command-name>", uuid="t2", promptId="p1"),
        spawn(11, "c3", "check it"),
        user(12, "check it", isSidechain=True, uuid="root"),
        say(13, "Fine.", isSidechain=True, parentUuid="root"),
        result(14, "c3", "Fine."),
        say(15, "Shipped."),
    ]


def codex(second, kind, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def event(second, kind, **payload):
    return codex(second, "event_msg") | {"payload": {"type": kind, **payload}}


def item(second, kind, **payload):
    return codex(second, "response_item") | {"payload": {"type": kind, **payload}}


def totals(second, given, cached, output):
    usage = {"input_tokens": given, "cached_input_tokens": cached, "output_tokens": output}
    return event(second, "token_count", info={"total_token_usage": usage})


def codex_turn(second, turn_id, prompt, *work):
    return [
        event(second, "task_started", turn_id=turn_id),
        codex(second, "turn_context", turn_id=turn_id, model="gpt-a", cwd="/work/shop"),
        item(second, "message", role="user", content=[{"text": prompt}]),
        event(second, "user_message", message=prompt),
        *work,
        event(second + 8, "agent_message", message="Done."),
        item(second + 8, "message", role="assistant", content=[{"text": "Done."}]),
        event(second + 9, "task_complete", last_agent_message="Done."),
    ]


def codex_session():
    return [
        codex(0, "session_meta", id="s1", cwd="/work/shop", git={"branch": "main"}),
        *codex_turn(
            0,
            "t1",
            "List it",
            item(1, "function_call", name="exec_command", call_id="c1", arguments='{"cmd":"ls"}'),
            item(2, "function_call_output", call_id="c1", output="Exit code: 0\nOutput:\na"),
            totals(2, 100, 60, 7),
            totals(3, 100, 60, 7),
        ),
        *codex_turn(10, "t2", "Again", totals(11, 250, 160, 10)),
    ]


def streamed(session_record, **fields):
    kept = {name: session_record[name] for name in ("type", "message", "uuid")}
    return {**kept, "session_id": "s1", **fields}


def stream_capture():
    system = {"type": "system", "session_id": "s1"}
    usage = {"input_tokens": 4, "output_tokens": 90, "cache_read_input_tokens": 200}
    return [
        system | {"subtype": "hook_started", "uuid": "h1"},
        system | {"subtype": "init", "uuid": "t1", "cwd": "/work/shop", "model": "claude-a"},
        streamed(spawn(1, "c1", "count")),
        system | {"subtype": "task_started", "task_id": "a1", "tool_use_id": "c1"},
        streamed(user(2, "count"), parent_tool_use_id="c1", timestamp=at(2)),
        streamed(call(3, "c2"), parent_tool_use_id="c1"),
        streamed(result(4, "c1", "3"), timestamp=at(4)),
        streamed(user(5, "Check again"), isSynthetic=True),
        streamed(say(6, "Three.")),
        system | {"type": "result", "result": "Three.", "usage": usage, "duration_ms": 6500},
    ]


def posted_turns():
    return [
        {"id": "k1", "sessionId": "s1", "prompt": "One", "cwd": "/work/shop", "extra": [1]},
        {"requestId": "g1", "sessionId": "s1", "prompt": {"content": "Two"}, "toolCalls": []},
    ]


EVERY_FORMAT = [claude_session, codex_session, stream_capture, posted_turns]
