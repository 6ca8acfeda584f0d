"""The commits that a turn made."""

from collections.abc import Iterator
from itertools import pairwise

from turnledger.evidence.events import one_line, text_at
from turnledger.evidence.model import Commit
from turnledger.evidence.patterns import Commands, Pattern
from turnledger.evidence.runs import Run
from turnledger.evidence.shell import Step

COMMIT = Commands("git commit|ci")
_MERGE = Commands("git merge|pull")
MAY_COMMIT = Commands(
    "git commit|ci|merge|pull|cherry-pick|revert|rebase",
    "gt create|modify",
    "cz|git-cz",
    r"npm|pnpm|yarn|bun|make|just|task|mise run? \S*(?:commit|release|ship|bump|version)\S*",
    r"bash|sh|zsh|node|pwsh|powershell? \S*(?:commit|release|ship|bump)\S*",
)
SHOWS_LOG = Commands("git log|show")
_PUSH = Commands("git push")
_MOVES_HEAD = Commands("git commit|merge|pull|cherry-pick|revert|rebase|reset|checkout|switch|am")
_SHOWS_HEAD = Pattern(
    r"^git (?:-\S+ (?:\S+ )?)*(?:rev-parse(?: -\S+)* HEAD|(?:log|show)(?: -\S+| \d+| HEAD)*)$"
)
_DISPLAYS = Pattern(r"^(?:cat|grep|rg|head|tail|sed|gh run) |^(?:echo|printf) .*\]")

_SHA = "([0-9a-f]{7,40})"
_ANNOUNCED = Pattern(rf"^\[[^\s\]]+(?: HEAD)?(?: \([^)\n]+\))? {_SHA}\] ?(.*)$")
_LOG_LINE = Pattern(rf"^(?:\* )?{_SHA} (?:\((?:HEAD|tag: |origin/)[^\n)]*\) )?(.+)$")
_BARE_SHA = Pattern(rf"^(?:commit )?{_SHA}(?: \(HEAD.*)?$")
_PUSHED_SHA = Pattern(rf"^[ +]*[0-9a-f]{{7,40}}\.\.\.?{_SHA} +\S+ +-> ")
_PUSH_RAN = Pattern(r"^To \S+$", r"^error: failed to push", r"has no upstream branch")
_MERGED = Pattern(r"^Merge made by ")
_CHANGE_COUNT = Pattern(r"^ ?\d+ files? changed")
_TROUBLE = Pattern(
    r"^(?:nothing (?:added )?to commit|no changes added to commit|Aborting commit)",
    r"(?i)^\s*(?:fatal|error)\b|\b(?:failed|rejected|aborted|blocked)\b|✖",
)
_SCRATCH_FOLDER = Pattern(
    r"mktemp -d|\b(?:cd|init|git -C) [\"']?(?:/private)?(?:/tmp\b|/var/folders/|\$\{?TMPDIR)"
)
MAKES_REPOSITORY = Commands("git init")
_LATER_RUNS_READ = 5
_SUBJECT_COMPARED = 30


def find_commits(runs: list[Run], cwd: str | None) -> list[Commit]:
    commits: dict[object, Commit] = {}
    experiments = _experiments(runs, cwd)
    for index, run in enumerate(runs):
        if not run.matching(MAY_COMMIT) or run.event in experiments:
            continue
        made = list(_commits_of(run))
        if made and made[-1].sha is None:
            made[-1].sha = _sha_logged_later(
                made[-1], runs[index + 1 : index + 1 + _LATER_RUNS_READ]
            )
        for commit in made:
            commits.setdefault(commit.sha or len(commits), commit)
    return list(commits.values())


def was_rejected(run: Run) -> bool:
    """A run that shows no commit also shows why."""
    return run.ok is False or _TROUBLE.occurs_in(run.output)


def _experiments(runs: list[Run], cwd: str | None) -> set[int]:
    """The calls that work in a temporary repository, made only to try something out."""
    first = next((run.event for run in runs if run.matching(MAKES_REPOSITORY)), None)
    if first is None or _SCRATCH_FOLDER.occurs_in(f"cd {cwd}"):
        return set()
    later = (run for run in runs if run.event >= first)
    return {run.event for run in later if _SCRATCH_FOLDER.occurs_in(run.command)}


def _commits_of(run: Run) -> Iterator[Commit]:
    steps = [step for step in run.matching(COMMIT) if _is_for_real(step)]
    yield from _announced(run, steps) or _recorded(run, steps) or _quiet_commits(run, steps)
    if (merges := run.matching(_MERGE)) and _MERGED.occurs_in(run.output):
        subject = _subject(merges[0]) or one_line(f"Merge ({merges[0].line})")
        yield Commit(run.event, _sha_shown_after(run, merges[-1]), subject)


def _is_for_real(step: Step) -> bool:
    return {"--dry-run", "--help", "-h"}.isdisjoint(step.words)


def _announced(run: Run, steps: list[Step]) -> list[Commit]:
    """From git's own `[branch sha] subject` lines."""
    commits = [
        Commit(run.event, sha, one_line(line)) for sha, line in _ANNOUNCED.captures(run.output)
    ]
    subjects = {_subject(step)[:_SUBJECT_COMPARED] for step in steps}
    if not commits or not subjects or "" in subjects or not _displays_text(run):
        return commits
    return [
        commit
        for commit in commits
        if any(commit.message[: length + 1] in subjects for length in range(_SUBJECT_COMPARED))
    ]


def _displays_text(run: Run) -> bool:
    """Text that a command merely displays may hold the announcement of an old commit."""
    return any(
        _DISPLAYS.occurs_in(step.line)
        and not step.stdin
        and (step.position == 0 or run.steps[step.position - 1].joint != "|")
        for step in run.steps
    )


def _recorded(run: Run, steps: list[Step]) -> list[Commit]:
    """From the record that Claude Code keeps of a commit."""
    operation = run.result.get("gitOperation")
    if not steps or not isinstance(operation, dict):
        return []
    sha = _BARE_SHA.first(text_at(operation.get("commit"), "sha"))
    return [Commit(run.event, sha, _subject(steps[-1]))] if sha else []


def _quiet_commits(run: Run, steps: list[Step]) -> Iterator[Commit]:
    """Commits whose announcement was silenced, or cut off by a pipe."""
    if not steps or run.ok is None:
        return
    logs = run.matching(SHOWS_LOG)
    logged = _logged_shas(run) if logs and logs[0].position > steps[0].position else {}
    untroubled = run.ok and not _TROUBLE.occurs_in(run.output)
    has_counts = _CHANGE_COUNT.occurs_in(run.output)
    for step in steps:
        subject = _subject(step)
        is_final = step is steps[-1]
        if logged and subject and is_final:
            looks_made = subject in logged
        elif step.joint == "|" and has_counts:
            looks_made = True
        else:
            is_quiet = any(_has_flag(word, "q", "--quiet") for word in step.words)
            looks_made = is_quiet and step.joint != "||"
        if (
            run.succeeded(step)
            or (untroubled and looks_made)
            or (is_final and _was_pushed(run, step))
        ):
            sha = logged.get(subject) or (_sha_shown_after(run, step) if is_final else None)
            yield Commit(run.event, sha, subject or _subject_of(sha, logged))


def _subject_of(sha: str | None, logged: dict[str, str]) -> str:
    return next((subject for subject in logged if logged[subject] == sha), "") if sha else ""


def _steps_after(run: Run, step: Step) -> list[Step]:
    return run.steps[step.position + 1 :]


def _was_pushed(run: Run, step: Step) -> bool:
    """A push ran that could only run if this step succeeded."""
    for before, after in pairwise([step, *_steps_after(run, step)]):
        if before.joint != "&&":
            break
        if _PUSH.occurs_in(after.line):
            return _PUSH_RAN.occurs_in(run.output)
    return False


def _logged_shas(run: Run) -> dict[str, str]:
    """The newest SHA under each subject in the output of `git log --oneline`."""
    logged: dict[str, str] = {}
    if run.matching(SHOWS_LOG):
        for sha, subject in _LOG_LINE.captures(run.output):
            logged.setdefault(one_line(subject), sha)
    return logged


def _sha_shown_after(run: Run, step: Step) -> str | None:
    """HEAD, as a later step of the same command printed or pushed it."""
    after = _steps_after(run, step)
    before = run.steps[: step.position]
    if any(_MOVES_HEAD.occurs_in(other.line) for other in after):
        return None
    shows_old_sha = any(_names_revisions(other) for other in before)
    first_shown = next(filter(_names_revisions, after), None)
    if first_shown and not shows_old_sha and _SHOWS_HEAD.occurs_in(first_shown.line):
        subject = _subject(step)
        newest = next(_LOG_LINE.captures(run.output), None)
        if newest and "rev-parse" not in first_shown.words:
            return newest[0] if subject in one_line(newest[1]) else None
        if shown := _BARE_SHA.first(run.output):
            return shown
    fetches = any({"fetch", "pull"}.intersection(other.words[:4]) for other in run.steps)
    pushed = [sha for (sha,) in _PUSHED_SHA.captures(run.output)]
    if len(pushed) == 1 and not fetches and any(_PUSH.occurs_in(other.line) for other in after):
        return pushed[0]
    return None


def _names_revisions(step: Step) -> bool:
    return step.program == "git" and not {"log", "show", "rev-parse", "reflog"}.isdisjoint(
        step.words
    )


def _sha_logged_later(commit: Commit, later: list[Run]) -> str | None:
    for run in later:
        if run.matching(_MOVES_HEAD):
            break
        if sha := _logged_shas(run).get(commit.message):
            return sha
    return None


def _has_flag(word: str, letter: str, long_form: str) -> bool:
    return word == long_form or (word[:1] == "-" and word[1:].isalpha() and letter in word)


def _subject(step: Step) -> str:
    """The first line of the message that a step gives, or "" when only git or the shell knows."""
    message = step.stdin
    for word, following in pairwise([*step.words, ""]):
        if word == "--message" or (_has_flag(word, "m", "") and word.endswith("m")):
            message = following
        elif word.startswith(("--message=", "-m")):
            message = word.removeprefix("--message=").removeprefix("-m")
        else:
            continue
        break
    subject = one_line(message.strip().partition("\n")[0])
    return "" if subject.startswith("$") or "$(" in subject else subject
