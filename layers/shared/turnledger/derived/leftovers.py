"""What a turn left to do, in the agent's own words: in its answer, and on its checklist."""

import re
from collections.abc import Iterator

from turnledger.base.jsontext import Json, text_at
from turnledger.derived.evidence.events import call_input, one_line, result_text
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.passages import sentences_of
from turnledger.record.evidence import Call
from turnledger.record.facts import Checklist

_EXAMINED_CHARS = 8000
_MOST_SENTENCES, _SENTENCE_CHARS = 6, 200
_MOST_STEPS, _STEP_CHARS = 20, 100

_MARKED_AS_HEADING = re.compile(r"#|\W*\*\*.*\*\*:?$|.*:$")
_HEADING = Pattern(
    r"(?i)^[\W\d]*(?:(?:what|s|is|the|still|suggested|recommended|possible|immediate|optional"
    r"|intentionally|deliberately)\W+)*"
    r"(?:next|up next|remaining|remains|left|to-?dos?|outstanding|follow-?ups?|blockers?|open"
    r"|known|missing|pending|unresolved|deferred|not (?:yet )?(?:done|fixed|addressed|implemented))"
    r"(?: (?:up|to do|work|steps?|items?|tasks?|issues?|gaps|questions|limitations|failures))*"
    r"(?: (?:for|before|in|\()[^:]{0,40})?\W*$"
)
_PLAN = Pattern(r"(?i)^(?:#|\*\*).{0,60}\b(?:plan|proposal)\b")
_ITEM = re.compile(r"[-*•] |\d+[.)] ")
_LEFT = Pattern(
    r"(?i)\bstill (?:need|fail|broken|open|pending|missing|running|ha(?:s|ve) to|to do)",
    r"(?i)\b(?:remains? to be|(?:what|that|work) remains|left to do|not yet|blocked on)\b",
    r"(?i)^(?:the )?(?:only |one )?(?:next(?: up)?[:,]|remaining\b|to-?do:|follow-?up:)",
    r"(?i)\b(?:I|we)(?: (?:did|could|have) ?not| (?:did|could|have)n\Wt)\b",
    r"(?i)\b(?:I|we) (?:skipped|left|deferred)\b",
    r"(?i)(?:^|\b(?:is|are|was|were|has|have|but) ?)n(?:o|\W)t(?: been)? "
    r"(?:tested|verified|implemented|committed|pushed|merged)\b",
    r"(?i)\b(?:you(?:\Wll| will| still)? need to|waiting (?:for|on)|uncommitted)\b",
    r"(?i)\bnext (?:\w+ )?step\b",
)
_NOTHING = Pattern(
    r"(?i)\b(?:no|nothing|none|zero|0)(?: \w+){0,2} (?:remain|left|outstanding|uncommitted|block)",
    r"(?i)^(?:none|nothing)\b|^✅| \| ",  # The last is a table's row, which cannot be read alone.
)

_LISTS = ("todos", "plan")
_STEP_TEXTS = ("content", "step", "text", "description")
_CLOSED = ("completed", "cancelled", "deleted")
_CREATED = re.compile(r"Task #(\w{1,20}) created")


def left_in(answer: str) -> list[str]:
    """What stands under a heading such as "Next steps", then other sentences that say as much."""
    lines = [line.rstrip() for line in answer[-_EXAMINED_CHARS:].splitlines() if line.strip()]
    prose = "\n".join(line for line in _without_plans(lines) if not _MARKED_AS_HEADING.match(line))
    said = filter(_LEFT.occurs_in, sentences_of(prose))
    found = [*_under_headings(lines), *list(said)[-_MOST_SENTENCES // 2 :]]
    kept = (each.removesuffix(";") for each in found if not _NOTHING.occurs_in(each))
    return list(dict.fromkeys(one_line(each, _SENTENCE_CHARS) for each in kept))[:_MOST_SENTENCES]


def _without_plans(lines: list[str]) -> list[str]:
    """A plan's items are all still to do, so one of them must not pass for what is left."""
    heading = next(_PLAN.lines_in("\n".join(lines)), "").rstrip("\n")
    start = lines.index(heading) if heading in lines else len(lines)
    return lines[:start] + [line for line in lines[start:] if not _ITEM.match(line.lstrip())]


def _under_headings(lines: list[str]) -> Iterator[str]:
    """The first sentence of each item, or of the paragraph if there is no list."""
    taken = None
    for line in lines:
        item = _ITEM.match(line)
        if _MARKED_AS_HEADING.match(line) and _HEADING.occurs_in(line):
            taken = 0
        elif taken is None or (taken and line[0].isspace()):
            continue
        elif item or not (taken or _MARKED_AS_HEADING.match(line)):
            first = sentences_of(line[item.end() if item else 0 :])[:1]
            taken += len(first)
            yield from first
        elif taken:
            taken = None


def find_checklist(events: list[Json], calls: list[Call]) -> Checklist | None:
    """Agents either write their whole list each time, or add and close one step at a call."""
    steps: dict[str, str] = {}
    closed: list[str] = []
    last, is_whole = None, False
    for call in (call for call in calls if not call.failed):
        given = call_input(events[call.event])
        if (written := _whole_list(given)) is not None:
            steps, closed, is_whole = written, [], True
        elif "taskId" in given and given.get("status") in _CLOSED:
            if steps.pop(id := str(given["taskId"])[:20], None) is None:
                closed.append(id)
        elif "subject" in given and call.result is not None:
            if not (created := _CREATED.match(result_text(events[call.result]))):
                continue
            steps[created[1]] = text_at(given, "subject")
        else:
            continue
        last = call.event
    kept = {id: one_line(text, _STEP_CHARS) for id, text in list(steps.items())[:_MOST_STEPS]}
    return None if last is None else Checklist(last, kept, closed[-5 * _MOST_STEPS :], is_whole)


def _whole_list(given: Json) -> dict[str, str] | None:
    listed = next((given[name] for name in _LISTS if isinstance(given.get(name), list)), None)
    if listed is None:
        return None
    return {
        f"step {number}": text
        for number, step in enumerate(listed)
        if isinstance(step, dict)
        and step.get("status") not in _CLOSED
        and not step.get("completed")
        if (text := next(filter(None, (text_at(step, name) for name in _STEP_TEXTS)), ""))
    }
