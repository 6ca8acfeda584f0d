"""The calls and runs of a turn or of one subagent, read from its events."""

from functools import cached_property, partial
from typing import NamedTuple

from msgspec import structs

from turnledger.agents.tools import tools_of
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.derived.evidence.calls import ToolUse, find_calls, read_calls
from turnledger.derived.evidence.describe import describe
from turnledger.derived.evidence.editing.edits import Folders, Patch, find_patches
from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.paths import below_root
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.runs import Run, find_runs
from turnledger.derived.evidence.testing.checks import CHECKS, check_in, is_replayed
from turnledger.derived.evidence.testing.suites import find_suite_runs
from turnledger.features.turns.brief.outputs import key_line
from turnledger.features.turns.brief.shapes import Ran
from turnledger.features.turns.changes import tree_patches
from turnledger.record.evidence import SuiteRun, Verdict
from turnledger.record.facts import Facts
from turnledger.record.turns import Turn

_CHARS = 200
_NAMES_FILE = Pattern(r"\w/[\w.-]+\.\w+$")
_ANY_COMMAND = Pattern(r"\S")


class Checked(NamedTuple):
    subject: str
    """The same for two runs of one check on the same files."""
    ran: Ran


class Thread:
    """The last `most` events of one turn. Its calls and runs count events from the first."""

    def __init__(self, store: Store, turn: Turn, envelope: Json, facts: Facts, most: int) -> None:
        count = turn.log.count("events")
        self.first, self.cwd = max(count - most, 0), envelope.get("cwd")
        self.folders = Folders(self.cwd, turn.root or self.cwd)
        self.events = turn.log.read(store, "events", Json, range(self.first, count))
        self.uses = read_calls(self.events, find_calls(self.events), tools_of(envelope))
        self.runs = find_runs(self.events, self.uses, [_ANY_COMMAND], self.cwd)
        self.run_at = {run.event: run for run in self.runs}
        self._tree_patches = partial(tree_patches, store, turn, envelope)
        self.mcp_calls = [use for use in self.uses if use.act.kind == "mcp"]
        self.subagent: str | None = None
        edits = (each for each in facts.stages if each.kind == "edit" and not each.request_id)
        self._last_edit = max((each.event for each in edits), default=-1)

    @cached_property
    def tests(self) -> dict[int, SuiteRun]:
        return {suite.event: suite for suite in find_suite_runs(self.runs)}

    @cached_property
    def patches(self) -> list[Patch]:
        return find_patches(self.uses, self.runs, self.folders)[0]

    @cached_property
    def seen_in_tree(self) -> dict[str, Patch]:
        return {
            path: patch for each in self._tree_patches().values() for path, patch in each.items()
        }

    @cached_property
    def checks(self) -> dict[int, Checked]:
        found = {}
        for run in self.runs:
            if check := check_in(run):
                steps, result = run.matching(CHECKS), check.result
                output = "" if result == "passed" else key_line(run, steps[-1], result, steps)
                folder = next(folder for step, folder in run.with_folders() if step is steps[-1])
                folder = below_root(folder, *self.folders)
                ran = self.ran(run.use, check.command, result, output)
                ran = structs.replace(ran, folder=folder, replayed=is_replayed(run))
                found[run.event] = Checked(_subject(check.command, folder), ran)
        return found

    @cached_property
    def last_checks(self) -> dict[str, Ran]:
        return dict(self.checks.values())

    def verdict(self, run: Run) -> Verdict | None:
        """What the output showed of its tests, or else of its checks."""
        if suite := self.tests.get(run.event):
            return suite.result
        return check.ran.result if (check := self.checks.get(run.event)) else None

    def ran(self, use: ToolUse, command: str, result: Verdict, output: str = "") -> Ran:
        event = self.first + use.event
        command, output = self.shortened(command), self.shortened(output)
        return Ran(event, command, result, output, event < self._last_edit, self.subagent)

    def described(self, use: ToolUse) -> str:
        call = describe(self.events[use.event], self.cwd, use.tools, _CHARS)
        if use.act.kind != "run":
            return call
        return self.shortened(call.removeprefix(f"{use.tool} ").replace(" 2>&1", ""))

    def shortened(self, text: str) -> str:
        text = one_line(text, _CHARS)
        return text.replace(f"{self.cwd}/", "") if self.cwd else text


def _subject(command: str, folder: str) -> str:
    """A named file is the same from whichever folder it is reached."""
    words = [word for word in command.split() if word != "run"]
    if not any(map(_NAMES_FILE.occurs_in, words)):
        return " ".join([folder, *words])
    return " ".join("/".join(word.split("/")[-2:]) for word in words)
