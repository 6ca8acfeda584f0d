"""Shell calls, each joined with all the output that it gave, in its own result or later."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

from msgspec import Struct, structs

from turnledger.base.jsontext import Json, text_at
from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.events import event_text, relative_path
from turnledger.derived.evidence.paths import TEMPORARY, joined
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.echoes import echoed_statuses
from turnledger.derived.evidence.shell.steps import Step, parse
from turnledger.derived.evidence.shell.syntax import MAX_SCRIPT, UNREAD
from turnledger.derived.evidence.shell.terminal import is_too_long, plain

# Parsing is slow, so a turn gets a bounded amount of it.
MAX_PARSED_CHARACTERS, MAX_PARSED_STEPS = 5_000_000, 250_000

_MAX_ASIDE = 500
_TIMED_OUT = Pattern(r"(?i)^command timed out")
_COMPLAINT = Pattern(
    r"^[\w/()-]+: .*(?i:no such|cannot|can't|denied|not |bad |invalid|fail|unterminated|unknown)"
)
_MAX_COMPLAINTS = 50
_CHANGES_FOLDER = Pattern(
    r"""\Acd +(?:"([^"$]+)"|'([^']+)'|([^\s;&|$"'-][^\s;&|$]*)) *(?:&&|;|$)"""
)
_TIMEOUT_EXIT = 124
_SIGNAL_EXITS = {_TIMEOUT_EXIT, 130, 137, 141, 143}
_SHOWS_FILE = Pattern(r"\A(?:sleep \d+ *(?:&&|;) *)?(?:cat|tail) [^;&|\n]*?(/[^\s;&|\"']+)")


class Run(Struct, dict=True):
    """`ok` is None while no exit status has been seen."""

    use: ToolUse
    steps: list[Step]
    folder: str = ""
    """Where it starts, from the turn's own folder."""
    ok: bool | None = None
    exit_code: int | None = None
    in_background: bool = False
    outputs: list[tuple[int, str]] = []
    """Its output, each part with the event that holds it."""
    ended_at: int | None = None
    """The event that gave its exit status."""

    @property
    def event(self) -> int:
        return self.use.event

    @property
    def command(self) -> str:
        return self.use.act.command

    @cached_property
    def output(self) -> str:
        return plain("\n".join(text for _, text in self.outputs))

    @cached_property
    def _lines(self) -> str:
        return "\n".join([step.line for step in self.steps])

    @cached_property
    def _echoed(self) -> dict[int, int]:
        return echoed_statuses(self.steps, self.output)

    @property
    def was_cut_short(self) -> bool:
        """It was still running when the turn ended, or was stopped."""
        if self.ok is None:
            return self.in_background or self.use.result_at is None
        return not self.ok and (
            self.exit_code in _SIGNAL_EXITS or self.use.output.stopped or self.timed_out
        )

    @property
    def timed_out(self) -> bool:
        return self.ok is False and (
            self.exit_code == _TIMEOUT_EXIT or _TIMED_OUT.occurs_in(self.output)
        )

    @property
    def is_too_large(self) -> bool:
        """A limit kept part of its command or its output from being read."""
        if len(self.command) > MAX_SCRIPT or (self.steps and UNREAD in self._lines):
            return True
        return bool(self.outputs) and any(is_too_long(text) for _, text in self.outputs)

    @property
    def started(self) -> bool:
        """A failure with no exit status may be a person's refusal, in their own words."""
        if self.exit_code is not None or self.use.failed is False:
            return True
        return "error: " in self.output or "fatal: " in self.output

    @cached_property
    def complaints(self) -> list[str]:
        """The first lines of its output that have the form of a program's error message."""
        return list(islice(_COMPLAINT.lines_in(self.output), _MAX_COMPLAINTS))

    def proof(self, shown_by: Pattern | str) -> int | None:
        """The last event whose output shows this, or else the one that ended the run."""
        if len(self.outputs) == 1:
            return self.ended_at or self.outputs[0][0]
        for event, text in reversed(self.outputs):
            if shown_by in text if isinstance(shown_by, str) else shown_by.occurs_in(plain(text)):
                return event
        return self.ended_at

    def with_folders(self) -> Iterator[tuple[Step, str]]:
        """Each step with the folder that it works in."""
        folders = {0: self.folder}
        for step in self.steps:
            folder = folders.setdefault(step.subshell, folders[0])
            if step.program in ("cd", "pushd", "Set-Location") and len(step.words) > 1:
                target = step.words[-1].rstrip("/") or "/"
                stays = target == "-" or (
                    not step.position and f"/{folder}".endswith(f"/{target.lstrip('/')}")
                )
                folders[step.subshell] = self.folder if stays else joined(folder, target)
            elif step.program == "popd":
                folders[step.subshell] = self.folder
            elif step.words[:2] == ["git", "-C"] and len(step.words) > 2:
                folder = joined(folder, step.words[2])
            yield step, folder

    def feeder(self, step: Step) -> Step | None:
        """The step whose output is piped into this one."""
        before = self.steps[step.position - 1] if step.position else None
        return before if before and before.joint == "|" else None

    def matching(self, commands: Pattern, *, after: Step | None = None) -> list[Step]:
        # One search of all the lines rules out most runs.
        if not self.steps or not commands.occurs_in(self._lines):
            return []
        steps = self.steps if after is None else self.steps[after.position + 1 :]
        return [step for step in steps if len(self.steps) == 1 or commands.occurs_in(step.line)]

    def succeeded(self, step: Step) -> bool:
        """The exit status shows that this step succeeded."""
        return (self.ok is True and step.sure) or self._echoed.get(step.position) == 0

    def failed(self, step: Step) -> bool:
        """The exit status is a failure, and this step's own."""
        if step.gated or self.was_cut_short:
            return False
        return (self.ok is False and step.last) or self.ended_badly(step)

    def ended_badly(self, step: Step) -> bool:
        """An `echo` reports that this step failed, or one that it depends on."""
        status = self._echoed.get(step.position, 0)
        return status != 0 and status not in _SIGNAL_EXITS

    def depends(self, step: Step, *, on: Step) -> bool:
        """The step could only run if the other succeeded."""
        between = self.steps[on.position : step.position]
        return bool(between) and all(other.joint == "&&" for other in between)

    def parsed(self) -> "Run":
        """With its steps and output, even if it was not worth parsing for its own sake."""
        if self.steps or len(self.command) > _MAX_ASIDE:
            return self
        return self._parsed

    @cached_property
    def _parsed(self) -> "Run":
        run = structs.replace(self, steps=parse(self.command), outputs=list(self.outputs))
        if not run.outputs:
            run.take(self.use)
        return run

    def take(self, use: ToolUse) -> None:
        """Add the output and status of the run's own call, or of a later one that reads on."""
        if use.result_at is None:
            return
        output = use.output
        text = use.toolset.file_text(plain(output.text)) if use.act.kind == "read" else output.text
        self.outputs.append((use.result_at, text))
        # Konsole's summary may be the output's own start, cut in the middle of a SHA or a count.
        if (summary := text_at(use.result.get("output"), "summary")).rstrip(".…") not in text:
            self.outputs.append((use.result_at, summary))
        if output.job:
            self.in_background = True
        elif output.exit_code is not None and (use is self.use or use.act.kind == "poll"):
            self.end(output.exit_code, use.result_at)
        elif use is self.use and use.result.get("exitCode", 0) is not None:
            self.ok, self.ended_at = not use.failed, use.result_at

    def end(self, exit_code: int, event: int) -> None:
        self.exit_code, self.ok, self.ended_at = exit_code, exit_code == 0, event


def find_runs(
    events: list[Json], uses: list[ToolUse], prefilters: Sequence[Pattern], cwd: str | None
) -> list[Run]:
    """The shell calls that were not refused. Only what passes a prefilter is parsed."""
    runs: list[Run] = []
    jobs: dict[str, Run] = {}
    commands = {use.event: use.act.command for use in uses if use.act.kind == "run"}
    parsed = dict(_parse_latest(commands, prefilters))
    folder = ""
    put_back: set[str] = set()
    for use in uses:
        if use.event in commands:
            if use.failed and use.output.refused:
                continue
            runs.append(run := Run(use, parsed.get(use.event, []), use.act.folder or folder))
            if use.act.stays and use.act.command.startswith("cd "):
                folder = _folder_after(use, folder, cwd, put_back)
            if run.steps or use.act.repeats or use.output.job:
                run.take(use)
                if use.output.job:
                    jobs[use.output.job] = run
        if jobs and (polled := jobs.get(_job_read_by(use))):
            polled.take(use)
    if jobs:
        _read_notifications(events, jobs)
    return runs


def _folder_after(use: ToolUse, folder: str, cwd: str | None, put_back: set[str]) -> str:
    """A subagent's shell is put back without a word, so a repeated `cd` goes no deeper.

    `put_back` gathers the folders that the shell may not stay in, as not every result says so.
    """
    target = (_CHANGES_FOLDER.first(use.act.command[:_MAX_ASIDE]) or "").rstrip("/")
    if not target or use.failed or f"/{folder}".endswith(f"/{target.lstrip('/')}"):
        return folder
    moved = relative_path(joined(folder, target), cwd)
    if use.output.went_back:
        put_back.add(moved)
    # To take later commands for scratch work by mistake would hide what they did.
    return "" if moved in put_back or TEMPORARY.occurs_in(moved) else moved


def _parse_latest(
    commands: dict[int, str], prefilters: Sequence[Pattern]
) -> Iterator[tuple[int, list[Step]]]:
    """From the turn's end, since its last test run and its last commit say the most."""
    characters = step_count = 0
    parse_once = cache(parse)
    for event, command in reversed(commands.items()):
        script = command[:MAX_SCRIPT]
        if not any(prefilter.occurs_in(script) for prefilter in prefilters):
            continue
        if characters > MAX_PARSED_CHARACTERS or step_count > MAX_PARSED_STEPS:
            yield event, [Step([UNREAD], line=UNREAD)]
        else:
            yield event, (steps := parse_once(command))
            characters, step_count = characters + len(script), step_count + len(steps)


def _job_read_by(use: ToolUse) -> str:
    if use.act.kind == "run" and not use.failed:
        return use.toolset.job_of_file(_SHOWS_FILE.first(use.act.command) or "")
    return use.toolset.job_of_file(use.act.path) if use.act.kind == "read" else use.act.job


def _read_notifications(events: list[Json], jobs: dict[str, Run]) -> None:
    readers = {run.use.toolset.ended_jobs for run in jobs.values()}
    for index, event in enumerate(events):
        if event.get("type") in ("user", "system"):
            for ended_jobs in readers:
                for job, code in ended_jobs(event_text(event)):
                    if run := jobs.get(job):
                        run.end(code, index)
