"""The parts of a prompt or an answer that say most, on one line and without their markup."""

import re
from itertools import takewhile
from operator import itemgetter

from turnledger.agents.tools import Tools
from turnledger.base.jsontext import Json
from turnledger.derived.evidence.events import event_text, one_line
from turnledger.record.evidence import Evidence
from turnledger.record.facts import Passage, Remark

_EDGE_CHARS = 400
_SENTENCE_CHARS = 200
_EXAMINED_CHARS = 8000
_MOST_REMARKS = 12
_MOST_FAILURES = 200

_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_LINE_MARK = re.compile(r"#{1,6} |[-*>•] ")
_RULE = re.compile(r"[-|:=*_─━ ]*|```\w*")
# The space comes first, so that only spaces are looked behind.
_SENTENCE_END = re.compile(r" (?<=\S[.!?] )(?<!\d\. )")


def sentences_of(text: str) -> list[str]:
    """Each line ends one. A table's row counts as a sentence."""
    found: list[str] = []
    in_code = False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("```"):
            # A block that names no language is as often a report as it is code.
            in_code = not in_code and line not in ("```", "```text", "```markdown")
        if in_code or _RULE.fullmatch(line):
            continue
        words = " ".join(_without_markup(line).strip("| ").split())
        if words:
            found += _SENTENCE_END.split(words if words[-1] in ".!?:;,…" else f"{words};")
    return found or " ".join(text.split()).splitlines()


def _without_markup(line: str) -> str:
    line = _LINK.sub(itemgetter(1), line)
    mark = _LINE_MARK.match(line)
    # Every other part is code, whose asterisks are its own.
    parts = line[mark.end() if mark else 0 :].split("`")
    parts[::2] = [part.replace("**", "") for part in parts[::2]]
    return "".join(parts)


def joined(sentences: list[str]) -> str:
    return " ".join(sentences).removesuffix(";")


def edge_sentences(text: str) -> list[str]:
    """Of a very long text, only those near its start and its end."""
    if len(text) > 2 * _EXAMINED_CHARS:
        text = f"{text[:_EXAMINED_CHARS]}\n{text[-_EXAMINED_CHARS:]}"
    return sentences_of(text)


def passage_of(text: str) -> Passage:
    whole = joined(edge_sentences(text))
    if len(whole) <= 2 * _EDGE_CHARS:
        return Passage(whole)
    return Passage(whole[:_EDGE_CHARS], whole[-_EDGE_CHARS:])


def find_remarks(events: list[Json], evidence: Evidence, tools: Tools) -> list[Remark]:
    """What the person said or chose while the turn ran. The last override the others."""
    said = [index for index, event in enumerate(events) if event["type"] == "user"]
    remarks = [_remark(index, events[index]) for index in said[-_MOST_REMARKS:]]
    for failure in evidence.failures[-_MOST_FAILURES:]:
        if reason := tools.toolset(failure.tool or "").reason_given(
            event_text(events[failure.event])
        ):
            remarks.append(_remark(failure.event, {"text": reason}))
    remarks += _ran_by_hand(events, tools)[-_MOST_REMARKS:]
    for choice in evidence.choices:
        if choice.event is not None and choice.kind != "stated":
            chose = f"chose {choice.chosen}" if choice.kind == "answer" else "approved the plan"
            remarks.append(
                Remark(choice.event, one_line(f"{chose} ({choice.title})", _SENTENCE_CHARS))
            )
    return sorted(remarks, key=lambda remark: remark.event)[-_MOST_REMARKS:]


def _ran_by_hand(events: list[Json], tools: Tools) -> list[Remark]:
    """The person's own commands, each with the last line that it printed."""
    found: list[Remark] = []
    for index, event in enumerate(events):
        if event["type"] != "system":
            continue
        command, output = tools.toolset("").shell_by_hand(event_text(event))
        if command.strip():
            found.append(Remark(index, f"ran {one_line(command, _SENTENCE_CHARS // 2)}"))
        if (last_line := output.strip().rpartition("\n")[2]) and found:
            said = one_line(f"{found[-1].text} -> {last_line}", _SENTENCE_CHARS)
            found[-1] = Remark(found[-1].event, said)
    return found


def attached(events: list[Json]) -> str:
    """For a prompt with no words: what was sent with it, such as the name of a file."""
    sent = list(takewhile(lambda event: event["type"] == "system", events))
    return f"(no words; sent with it:) {event_text(sent[-1])}" if sent else ""


def last_words(events: list[Json]) -> Remark | None:
    """For a turn with no answer."""
    said = (index for index in reversed(range(len(events))) if events[index]["type"] == "text")
    return next((_remark(index, events[index]) for index in said), None)


def _remark(index: int, event: Json) -> Remark:
    text = one_line(joined(sentences_of(event_text(event)[:_EXAMINED_CHARS])), _SENTENCE_CHARS)
    return Remark(index, text or ("(an image)" if event.get("images") else ""))
