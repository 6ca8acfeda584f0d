"""The line of a command's output that says most."""

from collections.abc import Iterator, Sequence
from itertools import chain

from turnledger.derived.evidence.failures import causes_in
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import PASSIVE, Step
from turnledger.record.evidence import Verdict

_LAST_LINES = 200
_WARNING = Pattern(r"Warning: |(?i:^\W*(?:npm )?warn(?:ing)?\b)|^\(Use `node --trace-")
_PLACE_IN_SOURCE = Pattern(r"\S\.\w+(?::\d+:\d+:|\(\d+,\d+\):) ")


def key_line(run: Run, step: Step, result: Verdict, alongside: Sequence[Step] = ()) -> str:
    """What went wrong, or else the last line, unless that may be another command's.

    The steps `alongside` are named with this one, so their output may be quoted too.
    """
    if run.in_background and run.ok is None:
        return "put in the background"
    if result == "failed":
        causes = (line for line in causes_in(run.output) if not _WARNING.occurs_in(line))
        return next(chain(_PLACE_IN_SOURCE.lines_in(run.output), causes), "")
    pipelines = [each for each in run.steps if not run.feeder(each)]
    own = [each for each in pipelines if each.position <= step.position][-1]
    others = [each for each in pipelines if each is not own and each not in alongside]
    if not all(
        each.program in PASSIVE or (each.program == "cat" and each.stdin) for each in others
    ):
        return ""
    echoed = {" ".join(each.words[1:]) for each in others if each.program == "echo"}
    lines = reversed(list(_without_warnings(run.output.splitlines())))
    return next((line for line in lines if any(map(str.isalnum, line)) and line not in echoed), "")


def _without_warnings(lines: list[str]) -> Iterator[str]:
    """They go to stderr, which is often recorded last. An indented line continues one."""
    in_warning = False
    for line in lines[-_LAST_LINES:]:
        in_warning = _WARNING.occurs_in(line) or (in_warning and line[:1].isspace())
        if not in_warning:
            yield line
