"""What a prompt such as "yes" or "2" replies to, from the turn before it in its session."""

import re
from collections.abc import Iterator

from turnledger.base.abridging import ending
from turnledger.base.storage.listing import Source, Window
from turnledger.derived.passages import joined, sentences_of
from turnledger.features.turns.brief.shapes import Question
from turnledger.record import lists
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import TURNS, Turn, cursor_from, text_of

_FEW_WORDS, _TOO_FEW_WORDS = 10, 2
_TAIL_CHARS = 6000
_NEAR_THE_END = 8
_MOST_CHARS = 400
_TURNS_LOOKED_BACK = 3

_ASSENT = re.compile(
    r"(?i)(?:y|yes|yeah|yep|yup|sure|no|nope|nah|approved?|agreed|lgtm|proceed|go (?:ahead|for)"
    r"|do (?:it|both|that|so|all)|sounds good|ship it|option|both)\b|ok(?:ay)?\W*$"
)
_PICK = re.compile(r"(?i:\boption #?(\w))\b|^#?(\d\d?)(?:$|[,)]| )|^([A-D]|[a-d]$)(?:$|[,.)]| for)")
_GO_ON = re.compile(
    r"(?i)\W*(?:(?:please|just|ok|now),? )?(?:continue|go on|keep going|resume|retry|try again)\b"
)
_REFERS_BACK = re.compile(r"(?i)\b(?:it|that|this|these|those|them|both|again)\b|#\d\b")


def question_before(reader: ProjectReader, turn: Turn, *, nested: bool = False) -> Question | None:
    """None, at no cost, for a prompt that stands alone."""
    prompt = turn.prompt.text.strip()
    is_short = len(prompt.split()) <= _FEW_WORDS
    pick = _PICK.search(prompt[:40])
    is_reply = bool(pick or _ASSENT.match(prompt))
    if turn.parent or prompt.startswith("/") or not (is_short or is_reply):
        return None
    earlier = list(turns_before(reader, turn, _TURNS_LOOKED_BACK))
    if not earlier:
        return None
    # A second pick, after the first was broken off, is from the same list.
    before = next((each for each in earlier if pick and each.answer.length), earlier[0])
    if _GO_ON.match(prompt) or not before.answer.length:
        begun = next((each for each in earlier if not _GO_ON.match(each.prompt.text)), earlier[0])
        asked = joined(sentences_of(begun.prompt.text))[:_MOST_CHARS]
        its = None if nested else question_before(reader, begun, nested=True)
        if its and its.text != asked:
            asked += f" (in reply to: {ending(its.option or its.text, _MOST_CHARS // 2)})"
        return Question(begun.request_id, "prompt", asked) if asked else None
    said = sentences_of(text_of(before.envelope(reader.store), "response")[-_TAIL_CHARS:])
    option = _option(said, "".join(pick.groups(""))) if pick else ""
    if asks := [
        at
        for at in range(len(said))[-_NEAR_THE_END:]
        if said[at].endswith("?") and "|" not in said[at]
    ]:
        # "Shall I?" says little without what leads up to it.
        question = ending(joined(said[: asks[-1] + 1]), _MOST_CHARS)
        return Question(before.request_id, "question", question, option)
    if said and (is_reply or len(prompt.split()) <= _TOO_FEW_WORDS or _REFERS_BACK.search(prompt)):
        return Question(before.request_id, "answer", ending(joined(said), _MOST_CHARS), option)
    return None


def turns_before(reader: ProjectReader, turn: Turn, most: int) -> Iterator[Turn]:
    """In its session, newest first. Nothing is read until the first is asked for."""
    sources = [Source(lists.main_thread(turn.session_id))]
    window = Window(most, cursor_from(turn))
    yield from reader.page(TURNS, sources, window, lambda other: other.visible).records


def _option(sentences: list[str], label: str) -> str:
    starts = re.compile(rf"(?i)(?:option {re.escape(label)}\b|\(?{re.escape(label)}(?:[.):]| \|))")
    line = next((each for each in reversed(sentences) if starts.match(each)), "")
    return line.removesuffix(";")[:_MOST_CHARS]
