"""What a turn and its subagents ran besides tests and shipping, read from their events."""

from collections.abc import Iterable
from itertools import chain, dropwhile, pairwise, takewhile

from msgspec import structs

from turnledger.base.figures import counted
from turnledger.base.jsontext import Json
from turnledger.base.storage.interface import Store
from turnledger.derived.evidence.events import event_text
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step
from turnledger.derived.evidence.side_effects import (
    SIDE_EFFECTS,
    is_setting,
    is_side_effect,
    is_trial,
    side_effects_of,
    trial_in,
)
from turnledger.derived.evidence.testing.checks import is_replayed
from turnledger.features.turns.brief.asides import asides_in
from turnledger.features.turns.brief.diff_facts import Diff
from turnledger.features.turns.brief.errors import unmended
from turnledger.features.turns.brief.outputs import is_literal, key_line
from turnledger.features.turns.brief.repositories import work_elsewhere
from turnledger.features.turns.brief.shapes import Aside, Elsewhere, Ran, Unfinished, Unmended
from turnledger.features.turns.brief.threads import Thread
from turnledger.features.turns.brief.unfinished import unfinished_in
from turnledger.features.turns.brief.workarounds import Workarounds
from turnledger.record.evidence import Failure, Verdict
from turnledger.record.facts import Action, CommitFact, Facts, Gap, SuiteFact
from turnledger.record.family import descendants
from turnledger.record.turns import Turn

_MOST_EVENTS, _MOST_SUBAGENTS = 3000, 12
_ANSWER_CHARS, _EXPANSION_CHARS = 300, 2000
_FRAMING = Pattern(r"^Base directory for this skill: |^</?[\w-]+>$")
_IS_INLINE = Pattern(r"^(?:python[\d.]*|node|bun|ruby)(?: -[cep] | -$|$)")
_API_PATH = Pattern(r"\A/?repos/[^/]+/[^/]+/(\S+)")
_MUTATION = Pattern(r"\bmutation\b[^{]*\{\s*(\w+)")
_STASHES = Pattern(r"^git stash(?:$| push| save| -)")
_COMMIT_SIZE = Pattern(r"^ *(\d{1,9}) files? changed(?:, (\d+) insertions?...)?(?:, (\d+) del)?")
_NOT_ALL_READ = Gap(
    "too_large", "Too long: side effects and runs by hand are only from its latest part."
)


class Activity:
    def __init__(
        self, store: Store, turn: Turn, envelope: Json, facts: Facts, *, with_events: bool
    ) -> None:
        """Without events it finds next to nothing, and the caller must say so."""
        self._own = Thread(store, turn, envelope, facts, _MOST_EVENTS * with_events)
        self._edited = facts.edited
        children = descendants(store, turn) if facts.subagents and with_events else []
        read = children[-_MOST_SUBAGENTS:]
        self._threads = []
        for child in read:
            most = _MOST_EVENTS // len(read)
            thread = Thread(store, child, child.envelope(store), child.facts, most)
            thread.subagent = child.request_id
            self._threads.append(thread)
        self._threads.append(self._own)
        self._workarounds = list(map(Workarounds, self._threads))
        self._is_cut = len(read) < len(children) or any(thread.first for thread in self._threads)
        self.gaps = [_NOT_ALL_READ] * (self._is_cut and with_events)

    def checks(self) -> list[Ran]:
        """A rerun that hides its result, on the same source, leaves the verdict as it was."""
        last: dict[str, Ran] = {}
        for thread in self._threads:
            for subject, ran in thread.checks.values():
                before = last.pop(subject, ran)
                stands = ran.result == "unknown" != before.result and not before.edited_since
                last[subject] = before if stands else ran
        return [
            ran
            for ran in last.values()
            if ran.result != "unknown" or not any(_takes_in(each, ran) for each in last.values())
        ]

    def trials(self) -> list[Ran]:
        """Inline code comes first, and so gives way: most of it only looks something up."""
        found = _last_of_each(chain.from_iterable(map(_trials, self._threads)))
        return sorted(found, key=lambda ran: not _IS_INLINE.occurs_in(ran.command))

    def side_effects(self) -> list[Ran]:
        """The last of each kind comes first, then the last of each other command, then repeats.

        Failures count only if all failed.
        """
        kinds: dict[str, list[Ran]] = {kind: [] for kind in SIDE_EFFECTS}
        for thread in self._threads:
            for run in thread.runs:
                for kind, step in side_effects_of(run):
                    kinds[kind].append(thread.ran(run.use, _words(step), _result(run, step)))
            for use in thread.mcp_calls:
                if is_side_effect(use.tool) and not use.failed:
                    kinds["remote"].append(thread.ran(use, use.tool, "passed"))
        kinds["history"] = _without_restored_stashes(kinds["history"])
        kinds["system"] += [
            Ran(file.event, f"edit {file.path}", "passed", request_id=file.request_id)
            for file in self._edited
            if is_setting(file.path)
        ]
        done = ([ran for ran in each if ran.result != "failed"] or each for each in kinds.values())
        found = [_last_of_each(each)[::-1] for each in done if each]
        ordered = [each[0] for each in found] + [ran for each in found for ran in each[1:]]
        firsts = {_verbs(ran.command): ran for ran in reversed(ordered)}
        return sorted(ordered, key=lambda ran: firsts[_verbs(ran.command)] is not ran)

    def plan(self) -> str:
        """The last that the turn put forward and that was not turned down."""
        plans = (use.act.plan for use in reversed(self._own.uses) if use.failed is False)
        return next(filter(None, plans), "")

    def displaced_answers(self, answer: str) -> list[str]:
        """What it had ended on, before a notice made it speak again.

        If it then made calls too, only an ending that is longer than its answer counts.
        """
        events = self._own.events
        ending = takewhile(lambda event: "tool" not in event["type"], reversed(events))
        earlier = dropwhile(lambda event: event["type"] != "system", ending)
        endings = [
            event_text(event)
            for event, following in pairwise(events)
            if (event["type"], following["type"]) == ("text", "system")
        ]
        longer = [text for text in endings if len(text) > max(len(answer), _ANSWER_CHARS)]
        return longer[-1:] + [event_text(each) for each in earlier if each["type"] == "text"][::-1]

    def asides(self, answer: str) -> list[Aside]:
        return asides_in(self._threads, answer)

    def expansion(self) -> str:
        """The longest text that was sent with the prompt, without its lines of framing."""
        sent = takewhile(lambda event: event["type"] == "system", self._own.events)
        lines = max(map(event_text, sent), key=len, default="")[:_EXPANSION_CHARS].splitlines()
        return "\n".join(line for line in lines if not _FRAMING.occurs_in(line))

    def unmended(self, errors: Iterable[Failure]) -> list[Unmended]:
        return unmended(self._own, errors, self._workarounds[-1])

    def unfinished(self) -> list[Unfinished]:
        """A server that a subagent left running says little of the turn."""
        found = chain.from_iterable(map(unfinished_in, self._threads, self._workarounds))
        return [each for each in found if not (each.request_id and each.ending == "no_end_seen")]

    def elsewhere(self, remote: str) -> list[Elsewhere]:
        return list(work_elsewhere(self._threads, self._own.folders.root or "", remote))

    def deleted(self) -> list[str]:
        """Not the scratch files that the turn itself made."""
        patches = [patch for thread in self._threads for patch in thread.patches]
        first = {patch.new: patch.action for patch in reversed(patches)}
        last = {patch.new: patch.action for patch in patches}
        gone = (path for path, action in last.items() if action == "delete")
        return [path for path in gone if first[path] in ("delete", "update")]

    def diff(self) -> Diff:
        """What git showed of a file covers every edit to it. Part of a turn gives no net change."""
        seen = self._own.seen_in_tree
        made = ((patch, thread.subagent) for thread in self._threads for patch in thread.patches)
        patches = [each for each in made if each[0].new not in seen]
        patches += [(patch, None) for patch in seen.values()]
        return Diff([] if self._is_cut else self._edited, patches)

    def is_replayed(self, tests: SuiteFact) -> bool:
        return any(map(is_replayed, self._runs_of(tests)))

    def output_of(self, tests: SuiteFact | None) -> str:
        return "".join(run.output for run in self._runs_of(tests)) if tests else ""

    def size_beyond_edits(self, commit: CommitFact) -> str:
        """A commit may hold earlier turns' work, of which the edits say nothing."""
        for run in self._runs_of(commit):
            after = run.output.partition(f" {commit.sha}] ")[2]
            files, added, removed = next(_COMMIT_SIZE.captures(after), ("0", "", ""))
            if int(files) > len(self._edited) and (added or removed):
                return f"{counted(int(files), 'file')} +{added or 0} -{removed or 0}"
        return ""

    def _runs_of(self, action: Action) -> list[Run]:
        threads = (each for each in self._threads if each.subagent == action.request_id)
        return [run for each in threads if (run := each.run_at.get(action.event - each.first))]


def _takes_in(later: Ran, check: Ran) -> bool:
    """A later call ran the same check among others."""
    is_alike = (later.folder, later.request_id) == (check.folder, check.request_id)
    return is_alike and later.event > check.event and check.command in later.command.split(", ")


def _trials(thread: Thread) -> list[Ran]:
    suites = {suite.command for suite in thread.tests.values()}
    found = [
        thread.ran(use, use.tool.rpartition("__")[2], "failed" if use.failed else "passed")
        for use in thread.mcp_calls
        if is_trial(use.tool)
    ]
    for run in thread.runs:
        if run.event not in thread.tests and (step := trial_in(run)) and _words(step) not in suites:
            result = _result(run, step)
            if result == "unknown" and step.gated and run.ok is False:
                continue  # A step before it may have failed, so that it never ran.
            line = key_line(run, step, result)
            ran = thread.ran(run.use, _words(step), result, line)
            found.append(structs.replace(ran, is_literal=is_literal(line, run.command)))
    return sorted(found, key=lambda ran: ran.event)


def _words(step: Step) -> str:
    """Without the folder or repository, a method's option, or a commit's or comment's message."""
    words = ["git", *step.words[3:]] if step.words[:2] == ["git", "-C"] else step.words
    if step.program == "gh" and (mutation := _MUTATION.first(" ".join(words))):
        return f"gh api {mutation}"
    if step.program == "gh":
        pairs = pairwise(["", *words])
        words = [_API_PATH.first(pair[1]) or pair[1] for pair in pairs if "--repo" not in pair]
        words = [word for word in words if word not in ("-X", "--method")]
    has_message = step.program == "gh" or {"commit", "comment"} & {*words[:3]}
    ends = ("-m", "--body", "-f", "--field") if has_message else ()
    return " ".join(takewhile(lambda word: word not in ends, words))


def _verbs(command: str) -> tuple[str, ...]:
    """`gh issue close`, of `gh issue close 12`."""
    return tuple(takewhile(str.isalpha, command.split()[:3])) or (command,)


def _without_restored_stashes(history: list[Ran]) -> list[Ran]:
    stashed: list[int] = []
    restored: set[int] = set()
    for at, ran in enumerate(history):
        if ran.command.startswith("git stash pop"):
            restored |= {stashed.pop(), at} if stashed and ran.result != "failed" else set()
        elif _STASHES.occurs_in(ran.command):
            stashed.append(at)
    return [ran for at, ran in enumerate(history) if at not in restored]


def _result(run: Run, step: Step) -> Verdict:
    return "failed" if run.failed(step) else "passed" if run.succeeded(step) else "unknown"


def _last_of_each(runs: Iterable[Ran]) -> list[Ran]:
    last: dict[str, Ran] = {}
    for ran in runs:
        last.pop(ran.command, None)
        last[ran.command] = ran
    return list(last.values())
