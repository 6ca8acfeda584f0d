"""What a git command asks for, and what its output shows of HEAD."""

from itertools import pairwise

from turnledger.evidence.events import one_line
from turnledger.evidence.patterns import Commands, Pattern
from turnledger.evidence.runs import Run
from turnledger.evidence.shell import Step

SHA = "([0-9a-f]{7,40})"
LOG_LINE = Pattern(rf"^(?:\* )?{SHA} (?:\((?:HEAD|tag: |origin/)[^\n)]*\) )?(.+)$")
BARE_SHA = Pattern(rf"^(?:commit )?{SHA}(?: \(HEAD.*)?$")

PUSH = Commands("git push")
SHOWS_LOG = Commands("git log|show")
MOVES_HEAD = Commands("git commit|merge|pull|cherry-pick|revert|rebase|reset|checkout|switch|am")
_FETCHES = Commands("git fetch|pull")
_SHOWS_REVISIONS = Commands("git log|show|rev-parse|reflog")
_SHOWS_HEAD = Pattern(r" (?:rev-parse(?: -\S+)* HEAD|(?:log|show)(?: -\S+| \d+| HEAD)*)$")
_ECHOES_HEAD = Pattern(r"^(?:echo|printf) .*\$\(git_rev-parse_(?:-\S+_)?HEAD\)")
_ANY_SHA = Pattern(rf"\b{SHA}\b")
_PUSHED_SHA = Pattern(rf"^[ +]*[0-9a-f]{{7,40}}\.\.\.?{SHA} +\S+ +-> ")


def subject_of(step: Step) -> str:
    """The first line of the message that a step gives, or "" when only git or the shell knows."""
    subject = one_line(_message(step).strip().partition("\n")[0])
    return "" if subject.startswith("$") or "$(" in subject else subject


def is_quiet(step: Step) -> bool:
    return any(word == "--quiet" or "q" in _short_flags(word) for word in step.words)


def logged_shas(run: Run) -> dict[str, str]:
    """The newest SHA under each subject in the output of `git log --oneline`."""
    logged: dict[str, str] = {}
    if run.matching(SHOWS_LOG):
        for sha, subject in LOG_LINE.captures(run.output):
            logged.setdefault(one_line(subject), sha)
    return logged


def head_after(run: Run, step: Step) -> str | None:
    """HEAD as this step left it, if a later step of the same command printed or pushed it."""
    if run.matching(MOVES_HEAD, after=step):
        return None
    return _printed_head(run, step) or _echoed_head(run, step) or _pushed_head(run, step)


def _printed_head(run: Run, step: Step) -> str | None:
    first = next(iter(run.matching(_SHOWS_REVISIONS)), None)
    if first is None or first.position < step.position or not _SHOWS_HEAD.occurs_in(first.line):
        return None
    newest = next(LOG_LINE.captures(run.output), None)
    if newest and "rev-parse" not in first.words:
        sha, subject = newest
        return sha if subject_of(step) in one_line(subject) else None
    return BARE_SHA.first(run.output)


def _echoed_head(run: Run, step: Step) -> str | None:
    return _only_sha(_ANY_SHA, run) if run.matching(_ECHOES_HEAD, after=step) else None


def _pushed_head(run: Run, step: Step) -> str | None:
    # A fetch prints ranges in the same form as a push.
    is_clear = run.matching(PUSH, after=step) and not run.matching(_FETCHES)
    return _only_sha(_PUSHED_SHA, run) if is_clear else None


def _only_sha(pattern: Pattern, run: Run) -> str | None:
    shas = {sha for (sha,) in pattern.captures(run.output)}
    return shas.pop() if len(shas) == 1 else None


def _message(step: Step) -> str:
    for word, following in pairwise([*step.words, ""]):
        if word == "--message" or _short_flags(word).endswith("m"):
            return following
        if word.startswith(("--message=", "-m")):
            return word.removeprefix("--message=").removeprefix("-m")
    return step.stdin


def _short_flags(word: str) -> str:
    return word[1:] if word.startswith("-") and word[1:].isalpha() else ""
