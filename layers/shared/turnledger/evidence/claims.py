"""What a final response says was done."""

from turnledger.evidence.patterns import Pattern

_TESTS_PASS = Pattern(
    r"(?i)\b(?:tests?|test suites?|specs)(?: (?:are|is|all|now|still))* (?:pass(?:es|ed|ing)?|green)\b"
)
_COMMITTED = Pattern(
    r"(?i)^\W*(?:(?:done|fixed|all|changes|successfully|and)\W+)*committed\b",
    r"(?i)\b(?:I|I've|I have|we|we've|and|been|are|is)(?: (?:now|also|all|just|successfully))* committed\b",
    r"(?i)\b(?:created|made) (?:a |the )?commit\b",
)
_NOT_ASSERTED = Pattern(
    r"(?i)\b(?:not|no|none|nothing|never|if|once|when|until|unless|before|after|whether|should|would)\b",
    r"(?i)\b(?:will|can|could|may|might|must|ensure|make sure|verify|check|confirm|need|needs|want)\b",
    r"(?i)\b(?:already|earlier|previous(?:ly)?|CI|said|says|claims?|committed to (?:a|the|\w+ing))\b",
    r"n't|n’t|\?|\[ \]|^\s*>|[\"“`][^\"”`]*(?:pass|committed)",
)
_ADMITS_FAILURE = Pattern(
    r"(?i)\b(?:fail(?:s|ed|ing|ures?)?|pre-?existing|unrelated|except|flaky)\b"
)
_MAX_READ = 20_000


def claims_tests_pass(answer: str) -> bool:
    """An answer that also speaks of failures is taken to be owning up to them."""
    admits = _ADMITS_FAILURE.occurs_in(answer.replace("0 fail", "").replace("no fail", ""))
    return _asserts(_TESTS_PASS, answer) and not admits


def claims_commit(answer: str) -> bool:
    return _asserts(_COMMITTED, answer)


def _asserts(claim: Pattern, answer: str) -> bool:
    prose = "\n".join(answer[:_MAX_READ].split("```")[::2]).replace(". ", ".\n")
    return claim.occurs_in(prose) and any(
        claim.occurs_in(sentence) and not _NOT_ASSERTED.occurs_in(sentence)
        for sentence in prose.split("\n")
    )
