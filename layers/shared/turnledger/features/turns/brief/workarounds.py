"""Failed calls that left nothing undone, though no later call repeated them."""

from functools import cached_property

from turnledger.derived.evidence.calls import ToolUse
from turnledger.derived.evidence.mending import task_of
from turnledger.derived.evidence.patterns import Commands, Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step, operands, parse
from turnledger.derived.evidence.side_effects import SIDE_EFFECTS, only_looks
from turnledger.features.turns.brief.threads import Thread

# Each row holds ways to do one job.
_SAME_JOB = (
    Commands("git checkout|switch", "git worktree add"),
    Commands("git pull|merge|rebase", r"git reset|checkout|switch ... origin/\S+"),
    Commands("npm|pnpm|yarn|bun install|i|ci|add"),
    Commands("pip|pip3|pipx|poetry|uv pip? install|add|sync"),
    SIDE_EFFECTS["process"],
)
_REMOVES = Commands(
    r"rm|rmdir|kill|pkill|killall|taskkill|Remove-\w+|Stop-Process",
    "git branch|tag|push ... -[dD]|--delete",
    "git|docker rm",
    "git worktree|stash remove|drop",
)
_ABSENT = Pattern(
    r"(?i)no such (?:file|process|container)|does not exist|is not running|\AExit code 1\z",
    r"(?i)(?:branch|tag) \S+ not found",
)
_NEVER_TRIED = Pattern(r"^(?:Sibling tool call errored|Cancelled: parallel tool)")
_NO_CHANGE = "No changes to make"
_OUT_OF_REACH = Pattern(
    r"(?i)denied|permission|unauthori[sz]ed|forbidden|authenticat|\b(?:40[13]|429|50[0-4])\b",
    r"(?i)could not (?:resolve|read from|connect)|unable to (?:access|connect)|rate limit",
)
_STALE_EDIT = Pattern(
    r"(?i)not been read|modified since|to replace|expected lines|verification failed|old_?string"
)
_MOST_STEPS = 20

Job = tuple[str, ...]


class Workarounds:
    def __init__(self, thread: Thread) -> None:
        self._thread = thread

    def is_harmless(self, use: ToolUse, message: str) -> bool:
        """A lookup that fails is an answer, unless what it sought was out of reach."""
        if use.act.kind == "edit":
            return message.startswith(_NO_CHANGE) or self._is_edit_dropped(use, message)
        if use.act.kind == "spawn":
            return self._last_success.get("spawn", -1) > use.event
        if use.act.kind in ("mcp", "unknown", "ask", "plan"):
            return False
        if _NEVER_TRIED.occurs_in(message):
            return self.is_redone(Run(use, parse(use.act.command)))
        run = self._thread.run_at.get(use.event)
        if use.act.kind == "run" and run is None:  # It was not let run.
            refused = Run(use, parse(use.act.command))
            return not all(map(only_looks, refused.steps)) and self.is_redone(refused)
        if run and not all(map(only_looks, run.steps)):
            return self.is_redone(run, message)
        went_on = max(self._last_success.values(), default=-1) > use.event
        return _ABSENT.occurs_in(message) or (went_on and not _OUT_OF_REACH.occurs_in(message))

    def is_redone(self, run: Run, message: str = "") -> bool:
        """Each step's job was done later, or was to remove what the message says is gone."""
        working = [step for step in run.steps if not only_looks(step)]
        if run.ok is False:  # The steps before a `;` or a pipe had no say in the exit status.
            working = [step for step in working if step.sure] or working
        elif run.in_background:  # Whoever repeats only the last step saw the others succeed.
            working = working[-1:]
        return all(
            any(self._last_done.get(job, -1) > run.event for job in _jobs(step))
            or (_REMOVES.occurs_in(step.line) and _ABSENT.occurs_in(message))
            for step in working[-_MOST_STEPS:]
        )

    def _is_edit_dropped(self, use: ToolUse, message: str) -> bool:
        """The file was changed in another way, or the agent read it and saw no need."""
        paths = [self._thread.folders.shown(change.path) for change in use.act.changes]
        last = self._last_edited | (self._last_seen if _STALE_EDIT.occurs_in(message) else {})
        return bool(paths) and all(last.get(path, -1) > use.event for path in paths)

    @cached_property
    def _last_edited(self) -> dict[str, int]:
        return {patch.new: patch.event for patch in self._thread.patches}

    @cached_property
    def _last_seen(self) -> dict[str, int]:
        """The last read or edit of each file."""
        reads = (use for use in self._thread.uses if use.act.path and use.failed is False)
        read = {self._thread.folders.shown(use.act.path): use.event for use in reads}
        return {path: max(at, self._last_edited.get(path, -1)) for path, at in read.items()}

    @cached_property
    def _last_success(self) -> dict[str, int]:
        return {use.act.kind: use.event for use in self._thread.uses if use.failed is False}

    @cached_property
    def _last_done(self) -> dict[Job, int]:
        return {
            job: run.event
            for run in self._thread.runs
            if run.ok and self._thread.verdict(run) != "failed"
            for step in run.steps
            if not only_looks(step)
            for job in _jobs(step)
        }


def _jobs(step: Step) -> list[Job]:
    """Two steps that share one of these do the same job."""
    jobs: list[Job] = [tuple(task_of(step))]
    jobs += [("way", str(row)) for row, ways in enumerate(_SAME_JOB) if ways.occurs_in(step.line)]
    if named := [word for word in operands(step.words[1:]) if word != "run"]:
        jobs.append(("operands", *named))  # As when one package manager stands in for another.
    if SIDE_EFFECTS["remote"].occurs_in(step.line):
        # `gh pr edit 7` and `gh api repos/a/b/pulls/7` change the same thing.
        jobs += [("remote", word) for word in "/".join(named[:3]).split("/") if word.isdecimal()]
    return jobs
