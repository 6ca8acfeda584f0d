"""Which sentences of a prompt or an answer say most. Only English wordings are known."""

from collections.abc import Sequence
from itertools import pairwise

from turnledger.derived.evidence.events import one_line
from turnledger.derived.evidence.patterns import Pattern
from turnledger.derived.leftovers import left_in
from turnledger.derived.passages import edge_sentences
from turnledger.features.turns.brief.asides import owns_up
from turnledger.features.turns.brief.layout import roles_in
from turnledger.features.turns.brief.shapes import Sentence

_MOST_SENTENCES, _SENTENCE_CHARS = 60, 800
_MOST_OFFERED, _BARE_WORDS = 6, 2
_REQUEST_CHARS, _SELDOM = 800, 3
_MOST_CAVEATS, _CAVEAT_CHARS = 2, 200
_HEADING_WORDS, _HEADING_CHARS = 5, 36

# What the first sentence of each kind is worth, and by how much less each further one is.
_WORTH = {
    "lead": (100, 0),
    "admission": (95, 8),
    "caveat": (90, 14),
    "verdict": (85, 10),
    "request": (85, 10),
    "error": (80, 10),
    "stressed": (78, 12),
    "question": (75, 40),
    "topic": (72, 7),
    "proof": (68, 22),
    "left": (66, 12),
    "paragraph": (60, 3),
    "last": (55, 0),
    "plain": (56, 3),
    "detail": (25, 1),
    "label": (10, 0),
    "filler": (0, 0),
}
_LEAST_WORTH = 20
_ORDINARY = ("paragraph", "plain", "detail")
_OWNING_UP = ("admission", "caveat")
_LAST_SAYS_MOST = (*_OWNING_UP, "proof", "question")

_NOT = r"(?: ?not|n['\x{2019}]t)"
_ADMISSION = Pattern(
    rf"(?i)\b(?:I|we) (?:did|could|have|was|do|can?|am){_NOT}\b",
    r"(?i)\b(?:I|we) (?:also )?(?:skipped|left|was unable|assumed|had to|reverted|disabled)\b",
    rf"(?i){_NOT}(?: yet| been| be)* (?:tested|verified|run|implemented|committed|pushed|fixed)\b",
)
_CAVEAT = Pattern(
    r"(?i)\b(?:still (?:fail|broken|need|open|pending|running)|pre-?existing|untested|unverified)",
    r"(?i)\b(?:you(?:['\x{2019}]ll| will)? need to|out of scope|deferred|caveats?|unrelated)\b",
    r"(?i)\b(?:note|warning|limitation|important|heads[ -]up):|⚠",
    r"(?i)\b(?:only|one|main|minor|remaining) (?:\w+ )?(?:concern|risk|catch|failures?|issue)\b",
    r"(?i)\b(?:workaround|trade-?off|downside|one thing|for now|diverged|is a breaking)\b",
    r"(?i)^[\W\d]*(?:required|block(?:er|ing)|must[ -]fix)(?: \w+)?:",
    r"(?i)^(?:however|unfortunately|but|that said)\b|^\W*(?:blocked|blockers?)\b",
    r"(?i)\b(?:is|are|was|were) (?:blocked|denied|skipped|missing|broken)\b|\bfollow-?up:",
    rf"(?i)\b(?:is|are|was|were){_NOT} (?:covered|supported|included|addressed|handled|used)\b",
)
_VERDICT = Pattern(
    r"(?i)^[\W\d]*(?:(?:my|the|final|overall) )?(?:verdict|conclusion|recommendation|assessment"
    r"|bottom line|tl;?dr|short answer|root cause|(?:problem|issue|bug|fix|cause)(?::|;| was| is))",
    r"(?i)^to \w+ .{0,60}, (?:run|use|add|set|re-?run|open)\b",
    r"(?i)^(?:yes|no|overall|in short)\b[,.: ]|\bI recommend\b|\bI(?:\Wd| would)\b",
    r"(?i)^so[:,] |^[\w ]{1,30}: (?:yes|no)[,.]",
)
_PROOF = Pattern(
    r"(?i)\b(?:tests?|suite|build|lint|type-?check|checks?|CI)\b.{0,40}"
    r"\b(?:pass(?:es|ed|ing)?|fail(?:s|ed|ing)?|green|clean|succeed(?:s|ed))\b",
    r"(?i)\b(?:verified|tested|confirmed|manual(?:ly)? test\w*)\b",
)
_REQUEST = Pattern(
    r"(?i)\?$|\b(?:please|(?:can|could|would) (?:you|we)|let['\x{2019}]?s|I(?: want|\Wd like))\b",
    r"(?i)^(?:also|then|and|but|make sure|do not|don\W?t|never|verify|fix|add)\b",
    r"(?i)\bmanual(?:ly)?\b",
)
_OFFER = Pattern(r"(?i)\b(?:if you(?:\Wd)? (?:want|like)|want me to|would you like|I can)\b.*:$")
_ALTERNATIVE = Pattern(r"^(?:Or|Alternatively|Otherwise)\b")
_ERROR = Pattern(r"\b(?:ERROR|FATAL|FAILED)\b|(?:[Ee]rror|Exception|panic|fatal): ")
_LONG_WORD = Pattern(r"([A-Za-z]{6,})")
_COMMON_WORD = Pattern(
    "^(?:should|please|really|actually|currently|something|before|because|another|instead|change"
    "|changes|already|without|through|create|update)$"
)
_VARIES = Pattern(r"[\d/]")
_FILLER = Pattern(
    r"(?i)^\W*(?:perfect|excellent|great|good|awesome|ok(?:ay)?|alright)?\W*$",
    r"(?i)^all (?:done|good|set)\W*$",
    r"(?i)^(?:summary(?: of changes)?|overview|changes(?: made)?|what changed)[;:]$",
    r"(?i)^(?:now,? )?(?:here(?:['\x{2019}]s| is| are)|let me) .{0,60}[:.]$",
    r"(?i)^(?:\w+, )?(?:now I|I now) (?:have|see|understand|can)\b|^★|^</?\w+>;$",
    # Claude Code adds this to a plan that it starts on afresh.
    r"^If you need specific details from before exiting plan mode",
)


def ranked_prompt(prompt: str) -> list[Sentence]:
    sentences = edge_sentences(prompt)
    kinds = [_kind(each, [("request", _REQUEST), ("error", _ERROR)]) for each in sentences]
    # A pasted log repeats one line with other times and names, which would crowd out the next.
    seen = set()
    for at, sentence in enumerate(sentences):
        if kinds[at] in ("error", "request"):
            wording = tuple(word for word in sentence.split() if not _VARIES.occurs_in(word))
            kinds[at] = "filler" if wording in seen else kinds[at]
            seen.add(wording)
    return _ranked(sentences, kinds)


def ranked_answer(answer: str, prompt: str) -> tuple[list[Sentence], list[str]]:
    """Also its last sentences that own up to something."""
    left, roles = set(left_in(answer)), roles_in(answer)
    tables = [("caveat", _CAVEAT), ("verdict", _VERDICT), ("proof", _PROOF)]
    sentences: list[str] = []
    kinds: list[str] = []
    follows_heading = False
    for sentence in edge_sentences(answer):
        kind, role = _kind(sentence, tables), roles.get(sentence, "plain")
        if owns_up(sentence) or _ADMISSION.occurs_in(sentence):
            kind = "admission"
        elif kind in ("plain", "label") and sentence.removesuffix(";") in left:
            kind = "left"
        elif kind == "plain" or role == "label":
            kind = role
        is_heading = kind != "filler" and (role == "heading" or _is_label(sentence, ends=":"))
        if follows_heading and not is_heading and kind not in ("filler", "label"):
            # A heading speaks for what follows, which may mislead without it.
            heading, its = sentences.pop(), kinds.pop()
            sentence, kind = f"{heading} {sentence}", max(its, kind, key=_WORTH.__getitem__)
        follows_heading = is_heading
        sentences.append(sentence)
        kinds.append("label" if kind == "heading" else kind)
    for at in range(len(sentences))[-3:]:
        kinds[at] = "question" if sentences[at].endswith("?") else kinds[at]
    for at in _on_topic(sentences, prompt):
        kinds[at] = "topic" if kinds[at] in _ORDINARY else kinds[at]
    ending = range(len(sentences))[-_MOST_OFFERED:]
    if (offer := next((at for at in ending if _OFFER.occurs_in(sentences[at])), None)) is not None:
        # Without the line that offers them, these would read as findings or as work done.
        offered = (
            "label" if kind in (*_ORDINARY, "left", "topic") else kind
            for kind in kinds[offer + 1 :]
        )
        kinds[offer:] = ["plain", *offered]
    owned = [each for each, kind in zip(sentences, kinds, strict=True) if kind in _OWNING_UP]
    caveats = [each.removesuffix(";")[:_CAVEAT_CHARS] for each in owned[-_MOST_CAVEATS:]]
    return _ranked(sentences, kinds), caveats


def _on_topic(sentences: list[str], prompt: str) -> set[int]:
    """For each word of a short request that the answer seldom uses, where it first does."""
    words = {word.lower() for (word,) in _LONG_WORD.captures(prompt[:_REQUEST_CHARS])}
    lowered = [sentence.lower() for sentence in sentences]
    uses = (
        [at for at, sentence in enumerate(lowered) if word in sentence]
        for word in words
        if len(prompt) <= _REQUEST_CHARS and not _COMMON_WORD.occurs_in(word)
    )
    return {places[0] for places in uses if 0 < len(places) <= _SELDOM}


def _kind(sentence: str, tables: Sequence[tuple[str, Pattern]]) -> str:
    if _FILLER.occurs_in(sentence):
        return "filler"
    found = (kind for kind, pattern in tables if pattern.occurs_in(sentence))
    return next(found, "label" if _is_label(sentence) else "plain")


def _is_label(sentence: str, ends: str = ";:") -> bool:
    """A heading, or the start of a list."""
    is_short = len(sentence.split()) < _HEADING_WORDS and len(sentence) < _HEADING_CHARS
    return is_short and sentence[-1] in ends


def _ranked(sentences: list[str], kinds: list[str]) -> list[Sentence]:
    substantial = [at for at, kind in enumerate(kinds) if kind not in ("filler", "label")]
    for at in substantial[-1:]:
        if kinds[at] in _ORDINARY and not _ALTERNATIVE.occurs_in(sentences[at]):
            kinds[at] = "last"
    if substantial:
        kinds[substantial[0]] = "lead"
    for first, second in pairwise(substantial[:2]):
        if len(sentences[first].split()) <= _BARE_WORDS and kinds[second] in _ORDINARY:
            kinds[second] = "stressed"  # "Done." needs it to say what.
    worth: dict[int, int] = {}
    for kind, (first, step) in _WORTH.items():
        alike = [at for at, each in enumerate(kinds) if each == kind]
        for before, at in enumerate(reversed(alike) if kind in _LAST_SAYS_MOST else alike):
            worth[at] = max(first - step * before, min(first, _LEAST_WORTH))
    order = sorted(range(len(sentences)), key=lambda at: -worth[at])[:_MOST_SENTENCES]
    return [
        Sentence(at, one_line(sentences[at], _SENTENCE_CHARS), at == len(sentences) - 1)
        for at in order
    ]
