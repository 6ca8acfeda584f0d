"""The pieces that sample turns are made of. A step is a list of events."""

from itertools import product
from random import Random

from turnledger.base import times
from turnledger.base.jsontext import Json

Step = list[Json]

_VERBS = ("load", "check", "merge", "render", "record", "expire")
_FUNCTION = '''def {verb}_{noun}(store: Store, {noun}_id: str, *, now: datetime) -> {kind}:
    """{Verb} one {noun}, and note the change in its history."""
    {noun} = store.get({kind}, {noun}_id)
    if {noun} is None or {noun}.closed_at is not None:
        raise Missing(f"no open {noun} {{{noun}_id}}")
    store.append(Change({noun}_id, "{verb}", at=now))
    return {noun}

'''


def say(text: str) -> Step:
    return [{"type": "text", "text": text}]


def call(tool: str, arguments: Json, output: str, *, failed: bool = False) -> Step:
    return [
        {"type": "tool_use", "tool": tool, "input": arguments},
        {"type": "tool_result", "tool": tool, "output": output, "isError": failed},
    ]


def bash(command: str, output: str = "", *, failed: bool = False) -> Step:
    return call("Bash", {"command": command}, output, failed=failed)


def source(noun: str) -> str:
    """A plausible module about `noun`."""
    names = {"noun": noun, "kind": noun.title()}
    return "\n".join(_FUNCTION.format(verb=verb, Verb=verb.title(), **names) for verb in _VERBS)


def read(path: str) -> Step:
    lines = source(path.rpartition("/")[2].removesuffix(".py").removeprefix("test_")).split("\n")
    listing = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
    return call("Read", {"file_path": path}, listing)


def grep(pattern: str, paths: list[str]) -> Step:
    places = product(paths, (14, 41))
    found = [f"{path}:{line}:    total = {pattern}(order, now=now)" for path, line in places]
    return call("Grep", {"pattern": pattern}, "\n".join(found))


def edit(path: str, old: str, new: str) -> Step:
    arguments = {"file_path": path, "old_string": old, "new_string": new}
    return call("Edit", arguments, f"Updated {path}.")


def pytest(passed: int, failure: str = "") -> Step:
    if not failure:
        return bash("pytest -q", f"{'.' * passed}\n{passed} passed in 3.41s")
    report = f"{'.' * passed}F\nFAILED {failure}\n1 failed, {passed} passed in 3.62s"
    return bash("pytest -q", report, failed=True)


def commit(sha: str, subject: str, branch: str = "main") -> Step:
    return bash(f'git commit -am "{subject}"', f"[{branch} {sha}] {subject}\n 2 files changed")


def turn(id: str, start: float, prompt: str, steps: list[Step], answer: str) -> Json:
    """A turn that began at `start`, in epoch milliseconds. Its id starts with its project."""
    chance, moment, events = Random(id), start, []
    for number, step in enumerate([*steps, say(answer)] if answer else steps):
        for event in step:
            moment += chance.randint(400, 4500)
            paired = {"toolUseId": f"call-{number}"} if "tool" in event else {}
            events.append(event | paired | {"at": times.from_millis(moment)})
    project = id.partition("-")[0]
    request = {
        "inputTokens": 9,
        "outputTokens": chance.randint(60, 90),
        "cacheReadTokens": 14_000 + 90 * len(events),
        "cacheCreationTokens": 480,
    }
    return {
        "id": id,
        "scope": project,
        "cwd": f"/konnectvol/{project}",
        "model": "claude-sonnet-4-5",
        "prompt": prompt,
        "output": answer,
        "workingHistory": events,
        "requestedAt": times.from_millis(start),
        "completedAt": times.from_millis(moment),
        "tokenUsage": {name: count * len(events) for name, count in request.items()},
        "modelUsage": [request] * len(events),
    }
