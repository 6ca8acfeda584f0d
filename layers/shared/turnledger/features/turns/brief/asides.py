"""What the agent said between its calls that its answer lacks. Only English wordings are known."""

from collections.abc import Sequence

from turnledger.derived.evidence.events import event_text
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.passages import edge_sentences, passage_of
from turnledger.features.turns.brief.shapes import Aside
from turnledger.features.turns.brief.threads import Thread

_CURT_CHARS = 200
_FAULT = r"(?:fail\w*|errors?|issues?|bugs?|lint)"
_NOT = r"(?: ?not|n['\x{2019}]t|['\x{2019}]t)"
_TEST = r"(?:tests?|assertions?|expectations?)"
# The gravest kind first.
_KINDS = (
    # A check was made to pass.
    Pattern(
        rf"(?i)\b(?:updat|adjust|chang|modif|fix)\w* .{{0,30}}\b{_TEST}\b.{{0,30}}"
        r"\bto (?:match|reflect|expect|accept) (?:the )?(?:actual|current|real)",
        rf"(?i)\b(?:skip|disabl|loosen|relax|comment\w* out)\w* (?:\w+ ){{0,3}}{_TEST}\b",
        r"(?i)\b(?:add\w*|is a) (?:\S+ ){0,3}\W*(?:nolint|noqa|eslint-disable|ts-ignore)",
        r"(?i)\b(?:suppress|silenc|bypass)\w* (?:\w+ ){0,3}(?:lint\w*|hooks?|checks?|warnings?)\b",
    ),
    # It could not try the work.
    Pattern(
        rf"(?i)\b(?:(?:can|could){_NOT}|unable to) (?:\w+ly )?(?:test|verify|reproduce)\b",
        rf"(?i)\b(?:I|we) (?:(?:can|could){_NOT}|(?:am|was) unable to) run\b",
    ),
    # It saw a fault and left it.
    Pattern(
        rf"(?i)\b{_FAULT}\b.{{0,80}}\b(?:pre-?existing|unrelated to|not (?:related to|caused by))",
        rf"(?i)\b(?:pre-?existing|unrelated) (?:\S+ ){{0,3}}{_FAULT}\b|\b(?:is|are) flaky\b",
        r"(?i)\b(?:discovered|separate|latent) bug\b|\bbug I (?:discovered|found)\b",
    ),
    # It did less than the whole.
    Pattern(
        r"(?i)\b(?:skip|leav|defer|ignor|hard-?cod|stub|disabl|allow)\w* .{0,60}\bfor now\b",
        r"(?i)\bas a (?:temporary )?(?:workaround|stopgap)\b",
    ),
)
_NAMES_FAULT = Pattern(r"(?i)\b(?:fail\w*|errors?)\b")
_WONDERS = Pattern(r"(?i)\b(?:whether|(?:check|see) if|either)\b|\?$")


def owns_up(text: str) -> bool:
    return any(kind.occurs_in(text) for kind in _KINDS)


def asides_in(threads: Sequence[Thread], answer: str) -> list[Aside]:
    """The turn's own thread comes last."""
    own = threads[-1]
    return _admissions(threads, answer) or _excuse(own, answer) or _explanation(own, answer)


def _excuse(thread: Thread, answer: str) -> list[Aside]:
    """What it said next of a failed last test run, if its answer names no failure."""
    last = max(thread.tests, default=None)
    if last is None or thread.tests[last].result != "failed" or _NAMES_FAULT.occurs_in(answer):
        return []
    for at, event in enumerate(thread.events[last:], last):
        if event["type"] == "text":
            sentences = filter(_NAMES_FAULT.occurs_in, edge_sentences(event_text(event)))
            said = max(sentences, key=len, default="")  # A short one only repeats the counts.
            return [Aside(thread.first + at, thread.shortened(said))] * bool(answer and said)
    return []


def _explanation(thread: Thread, answer: str) -> list[Aside]:
    """A curt answer leans on what was said before it."""
    if 0 < len(answer) < _CURT_CHARS:
        for at, event in reversed(list(enumerate(thread.events))):
            if event["type"] == "text" and len(text := event_text(event)) >= _CURT_CHARS:
                return [Aside(thread.first + at, passage_of(text).start)]
    return []


def _admissions(threads: Sequence[Thread], answer: str) -> list[Aside]:
    """The last of each kind, unless the answer says as much. A subagent counts if it edited."""
    sentences = [
        (thread, at, sentence)
        for thread in threads
        if not thread.subagent or thread.patches
        for at, event in enumerate(thread.events)
        if event["type"] == "text" and owns_up(event_text(event))
        for sentence in edge_sentences(event_text(event))
        if not _WONDERS.occurs_in(sentence)
    ]
    found: dict[str, Aside] = {}
    for kind in (kind for kind in _KINDS if not kind.occurs_in(answer)):
        for thread, at, text in [each for each in sentences if kind.occurs_in(each[2])][-1:]:
            said = thread.shortened(text.rstrip(";:"))
            found[said] = Aside(thread.first + at, said, thread.subagent)
    return list(found.values())
