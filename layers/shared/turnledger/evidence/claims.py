"""What a final response says was done."""

from turnledger.evidence.patterns import Pattern

_TESTS_PASS = Pattern(
    r"(?i)\b(?:tests?|test suites?|specs)(?: (?:are|is|all|now|still))* "
    r"(?:pass(?:es|ed|ing)?|green)\b"
)
_COMMITTED = Pattern(
    r"(?i)^\W*(?:(?:done|fixed|all|changes|successfully|and)\W+)*committed\b",
    r"(?i)\b(?:I|I've|I have|we|we've|and|been|changes are|everything is)"
    r"(?: (?:now|also|all|just|successfully))* committed\b",
    r"(?i)\b(?:created|made) (?:a |the )?commit\b",
)
_NOT_ASSERTED = Pattern(
    r"(?i)\b(?:not|no|none|nothing|never)\b|n['\x{2019}]t\b",
    r"(?i)\b(?:if|once|when|until|unless|before|whether|should|would|will|can|could|may|might)\b",
    r"(?i)\b(?:must|ensure|make sure|verify|check|confirm|needs?|want)\b",
    r"(?i)\b(?:already|earlier|previous(?:ly)?|CI|said|says|claims?)\b",
    r"(?i)\bcommitted to (?:a|the|\w+ing)\b",
    r"\?|\[ \]|^\s*>|[\"“][^\"”]*(?:pass|committed)",
)
_FAILURE = Pattern(r"(?i)\b(?:fail(?:s|ed|ing|ures?)?|pre-?existing|except|flaky)\b")
_FAILURE_IS_PAST = Pattern(r"(?i)\b(?:fixed|resolved|was|were|no longer|(?:0|no|zero) fail\w*)\b")
_MAX_READ = 20_000


def claims_tests_pass(answer: str) -> bool:
    """An answer that owns up to a failure makes no such claim."""
    sentences = _sentences(answer)
    return _asserts(_TESTS_PASS, sentences) and not any(
        _FAILURE.occurs_in(sentence) and not _FAILURE_IS_PAST.occurs_in(sentence)
        for sentence in sentences
    )


def claims_commit(answer: str) -> bool:
    return "ommit" in answer and _asserts(_COMMITTED, _sentences(answer))


def _sentences(answer: str) -> list[str]:
    prose = "\n".join(answer[:_MAX_READ].split("```")[::2])
    return [sentence for sentence in prose.replace(". ", ".\n").split("\n") if sentence]


def _asserts(claim: Pattern, sentences: list[str]) -> bool:
    return any(
        claim.occurs_in(sentence) and not _NOT_ASSERTED.occurs_in(sentence)
        for sentence in sentences
    )
