"""A digest in words. It loads nothing of the service."""

from turnledger.base.figures import counted, dollars
from turnledger.base.printable import code_span
from turnledger.features.digest.shapes import ProjectDigest

NO_PROJECT = "(no project)"
NOTHING = "No turn is recorded in this period, and nothing waits for a person."


def headline(digest: ProjectDigest) -> str:
    if not digest.turn_count:
        return "No turns in this period."
    cost = dollars(digest.cost_usd, digest.cost_is_lower_bound)
    spent = "cost unknown" if digest.cost_usd is None else cost
    text = f"{counted(digest.turn_count, 'turn')}, {spent}."
    if digest.turns_read < digest.turn_count:
        text += f" Sums are of all; lists and their counts are of the newest {digest.turns_read:,}."
        text += " Loops and abandoned work leave out older turns' subagents."
    return text


def as_markdown(digest: ProjectDigest) -> str:
    """All text that is not ours stands in code spans."""
    parts = [f"## {code_span(digest.scope) if digest.scope else NO_PROJECT}", headline(digest)]
    for section in digest.sections:
        rows = (
            f"- {entry.label}: {code_span(entry.text)} ({entry.pointer})"
            for entry in section.entries
        )
        summary = f": {section.summary}" if section.summary else ""
        parts += [f"**{section.title}**{summary}", "\n".join(rows)]
    return "\n\n".join(filter(None, parts))
