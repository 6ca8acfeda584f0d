"""Tables of how much of a suite a command runs, and of how runners name the tests that failed."""

from itertools import islice, pairwise
from typing import NamedTuple

from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.failures import causes_in
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.evidence.shell.steps import Step
from turnledger.derived.evidence.testing.verdicts import LINE_START

_MAX_NAMES, _MAX_NAME, _MAX_MATCHES = 10, 200, 200
_LEAST_MENTIONS, _CHARS_PER_MENTION = 3 * _MAX_NAMES, 40
"""A runner may name a test again, as it retries or sums up. Reading each mention takes time."""

# Bun, as a file loads. It is the only one that spans lines.
_UNLOADED = r"(\S+\.(?:test|spec)\.\w+):\n.{0,60}\n.{0,60}# Unhandled error"
# The first pattern that matches wins, since a runner may list its failures in several ways.
_FAILED_TEST = [
    (Pattern(f"{LINE_START}(?:{source})"), source is _UNLOADED)
    for source in (
        r"(?:FAILED|ERROR) (\S+\.py\b\S*)|(\S+::\S+) (?:FAILED|ERROR)\b",  # pytest
        r"(?:FAIL|ERROR): (\w+ \([\w.]+\))",  # unittest
        r"--- FAIL: (\S+)",  # Go
        r"test (\S+) \.\.\. FAILED|---- (\S+) stdout ----|FAIL \[.*\] (\S.*)",  # Rust
        r"\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",  # Bun
        r"FAIL +(?:\|\S+\| +)?(\S+ > .+)$",  # Vitest
        r"● (\S.* \x{203A} .+)$",  # Jest
        r"\d+\) (?:test|doctest|property) (.+) \([A-Z][\w.]+\)$",  # ExUnit
        r"rspec (\./\S+ # .+)$",  # RSpec
        r"\d+\) (\S+::\w+)|(\w+#test_\S+?):?(?: \[.*)?$",  # PHPUnit and Minitest
        r"\d+\) (\[\S+\] \x{203A} .+?)[ ─]*$",  # Playwright
        r"(\S+ > .+) FAILED$|\[ERROR\] +(\w+\.\w+):\d+ ",  # Gradle and Maven
        r"Failed (\S.*) \[[<\d][^\]\n]*s\]$",  # .NET
        r"not ok \d+ (?:- )?([^#\n]+)$",  # TAP
        r"[✕✖\x{00D7}] (.+?) \(?[\d.]+ ?ms\)?$",  # node:test, and Jest's or Vitest's list
        r"_{3,} (\S+) _{3,}$",  # pytest without its summary
        r"FAIL +(?:\S+ +)?(\S+\.(?:test|spec)\.\w+)|FAIL\t(\S+)",  # a whole file or package
        _UNLOADED,
        r"Failed: +(\S+#\S.*)$",  # Turborepo's tasks
        r"at .*[/( ]([^/( ]+\.(?:test|spec)\.\w+):\d+",  # a stack trace
    )
]
_FAILED_TASKS = Pattern(r"^Failed: +(\S+#\S.*)$")
_FAILURE_COUNT = Pattern(r"\b(\d{1,9}) (?:tests? )?(?:fail(?:ed|ing|ures?)?|errors?)\b")
_COUNT = Pattern(r"\b(\d{1,9}) (?:tests? )?(pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors?)\b")
_END_CHARS = 2000

_SELECTS_TESTS = Pattern(
    r" (?:-k|-t|-g|-run|-only-testing\S*)(?:[ =]|$)",
    r" --(?:lf|last-failed|failed|stale|deselect|ignore|shard)(?:[ =]|$)",
    r" --(?:filter|grep|tests?|spec|only|tag|project|package|workspace|lib|bin|doc)(?:[ =]|$)",
    r" --(?:test-?[Nn]ame-?[Pp]attern|testPathPatterns?|changed|onlyChanged|findRelatedTests)\b",
    r" -D(?:it\.)?test=| -pl | :\S+:test| \S*testOnly|^pytest.* -m |^cargo .* -p | -short\b",
    r" tests?[:_-](?:unit|int|integration|e2e|fast|quick|smoke)\b|^yarn workspace ",
    r"^(?:cargo test|vitest run|jest|bun test|manage\.py test|unittest) \w[\w:.-]*(?: |$)",
)
_WHOLE_SUITE = Pattern(
    r"^(?:\./)?(?:\.\.\.|\.|//\.\.\.|(?:tests?|specs?|src|__tests__)/?)$",
    r"\.(?:toml|ini|cfg|json|ya?ml|xml|sln|sh|ps1|log|txt|out)$|config\.\w+$|^/tmp/",
)
_NAMES_PATH = Pattern(r"^[^-].*(?:/|::|\.(?:py|[cm]?[jt]sx?|exs|rb|php|go|rs|csproj)\b)")
_NO_SELECTION = {"discover", "tests", "src"}


class Failing(NamedTuple):
    names: list[str]
    """The first few, as the runner names them."""
    has_more: bool = False
    """The output names others, or was not read to its end."""


def failing_tests(output: str) -> Failing:
    if _FAILED_TASKS.occurs_in(output):
        output = _of_failed_tasks(output)
    for pattern, spans_lines in _FAILED_TEST:
        if pattern.occurs_in(output):
            lines = output if spans_lines else "\n".join(dict.fromkeys(output.split("\n")))
            most = max(_LEAST_MENTIONS, len(output) // _CHARS_PER_MENTION)
            names: dict[str, None] = {}
            for number, groups in enumerate(pattern.captures(lines)):
                name = one_line("".join(groups), _MAX_NAME)
                if number == most or (len(names) == _MAX_NAMES and name not in names):
                    return Failing(list(names), has_more=True)
                names[name] = None
            return Failing(list(names))
    return Failing([])


def _of_failed_tasks(output: str) -> str:
    """Turborepo mixes the lines of its tasks, each behind its task's name."""
    tasks = (_FAILED_TASKS.first(output) or "").replace("#", ":").split(", ")[:_MAX_NAMES]
    starts = ("Failed: ", *(f"{task}: " for task in tasks))
    lines = [line for line in output.splitlines() if line.startswith(starts)]
    return "\n".join(lines) if len(lines) > 1 else output


def reason_for_failure(output: str) -> str:
    """For a run that names no failed test: its last counts, and the line that says why."""
    counts = {word: count for count, word in _COUNT.captures(output[-_END_CHARS:])}
    counted = ", ".join(f"{count} {word}" for word, count in counts.items())
    cause = next((line for line in causes_in(output) if not _COUNT.occurs_in(line)), "")
    return one_line("; ".join(filter(None, (counted, cause.strip()))), _MAX_NAME)


def failure_counts(output: str) -> list[str]:
    """Each count of failures or errors that the output gives."""
    return [count for (count,) in islice(_FAILURE_COUNT.captures(output), _MAX_MATCHES)]


def is_partial(step: Step) -> bool:
    """The command picks tests by file, folder, package, name or tag."""
    if _SELECTS_TESTS.occurs_in(" ".join(w for w in step.words if w not in _NO_SELECTION)):
        return True
    return any(
        _NAMES_PATH.occurs_in(word) and not _WHOLE_SUITE.occurs_in(word)
        for before, word in pairwise(step.words)
        if before not in ("-C", "--cov", "--rootdir", "--prefix", "--cwd", "--dir", "node")
    )
