"""What an answer's Markdown says of its sentences."""

from itertools import pairwise

from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.passages import sentences_of

_EXAMINED_CHARS = 16_000
_TABLE_RULE = Pattern(r"^\|?[ :]*---[-|: ]*\|[-|: ]*$")
_HEADING = Pattern(r"^#{1,6} .{1,60}$", r"^\*\*[^*]{0,40}[^*.!]\*\*:?$")
_NESTED_ITEM = Pattern(r"^\s+(?:[-*•]|\d+[.)]) ")
_ITEM_OR_ROW = Pattern(r"^\s*(?:[-*•] |\d+[.)] |\|)")
_BOLD = Pattern(r"\*\*([^*]+)\*\*")
_CLAUSE_WORDS = 6


def roles_in(answer: str) -> dict[str, str]:
    """A sentence may be a heading, a table's header, stressed, a paragraph's first, or a detail."""
    roles: dict[str, str] = {}
    for line, following in pairwise([*answer[:_EXAMINED_CHARS].splitlines(), ""]):
        sentences = sentences_of(line)
        if _TABLE_RULE.occurs_in(following):
            roles |= dict.fromkeys(sentences, "label")
        elif _HEADING.occurs_in(line):
            roles |= dict.fromkeys(sentences, "heading")
        elif _NESTED_ITEM.occurs_in(line):
            roles |= dict.fromkeys(sentences, "detail")
        elif not _ITEM_OR_ROW.occurs_in(line):
            roles |= dict.fromkeys(sentences[:1], "paragraph")
            bold = (text.replace("`", "") for (text,) in _BOLD.captures(line))
            clause = next((text for text in bold if len(text.split()) >= _CLAUSE_WORDS), None)
            roles |= {each: "stressed" for each in sentences if clause and clause in each}
    return roles
