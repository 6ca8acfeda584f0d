"""Secrets that are known by their own shape, or by the syntax around them."""

from functools import partial
from typing import Any

from turnledger.core.secrets.patterns import MARKER, Rule, compiled
from turnledger.core.secrets.values import is_stand_in

# A row's last repeat is open-ended, so that no tail of a longer token is left behind.
TOKENS = {
    "Turnledger": r"tl_[0-9a-f]{16}_[\w-]{43,}",
    "AWS access key id": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "Google API key": r"AIza[\w-]{30,}",
    "Google OAuth": r"(?:ya29\.|GOCSPX-)[\w-]{20,}",
    "GitHub": r"(?:gh[pousr]_[[:alnum:]]{20,}|github_pat_\w{22,})",
    "GitLab": r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
    "Anthropic, OpenAI, OpenRouter": r"sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{16,}",
    "OpenAI and its imitators": r"sk-[[:alnum:]]{20,}",
    "Groq, xAI, Perplexity, Replicate": r"(?:gsk_|xai-|pplx-|r8_)[[:alnum:]]{32,}",
    "Hugging Face": r"hf_[[:alnum:]]{30,}",
    "Stripe": r"(?:[sr]k_(?:live|test)|whsec)_[[:alnum:]]{16,}",
    "Slack": r"(?:xox[abeprs]|xapp)-\d[\w-]{9,}",
    "SendGrid": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "npm": r"npm_[[:alnum:]]{30,}",
    "PyPI": r"pypi-AgE[\w-]{30,}",
    "Docker Hub": r"dckr_pat_[\w-]{20,}",
    "DigitalOcean": r"do[opr]_v1_[[:alnum:]]{32,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[[:alnum:]]{32,}",
    "Supabase": r"(?:sbp_[[:alnum:]]{32,}|sb_secret_[\w-]{20,})",
    "Linear, Notion": r"(?:lin_api|ntn)_[[:alnum:]]{32,}",
    "Vault": r"hv[sb]\.[\w-]{24,}",
    "Tailscale": r"tskey-[a-z]+-[\w-]{20,}",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    "JWT, JWE": r"eyJ[\w-]{8,}\.[\w-]*\.[\w-]*(?:\.[\w-]+)*|eyJ[\w-]{8,}\.eyJ[\w-]+",
}

# Each row is (what comes before, the secret, what comes after).
SETTINGS = {
    "password in a URL": (r"://[^\s:/?#\"'\[\]]*:", r"[^\s/\"'`]+", r"@[\w\[$<{]"),
    "Authorization header": (
        r"(?i:authorization[\\\"'\]]*[ ]*[:=,][\\\"'` ]*(?:bearer|basic|token|bot|apikey) +)",
        r"[\w.~+/=:|-]{6,}",
        "",
    ),
    "bearer token": (r"Bearer +", r"[\w.~+/=-]{20,}", ""),
    "curl --user": (r" (?:-u|--user)[ =][\\\"']*[A-Za-z][\w.@-]*:", r"[^\s\"'\\/][^\s\"'\\]*", ""),
    "secret option": (r" --(?:password|token|api-key|client-secret) [\\\"']*", r"[^\s\"'\\]+", ""),
    "Slack webhook": (r"hooks\.slack\.com/services/", r"[\w/]{20,}", ""),
    "Discord webhook": (r"discord(?:app)?\.com/api/webhooks/\d+/", r"[\w-]{20,}", ""),
    "signed URL": (r"[?&](?:X-Amz-Signature|X-Goog-Signature|sig)=", r"[\w%+/=-]{32,}", ""),
}
# These also occur in prose ("pass --token to log in"), where the next word is no secret.
_ALSO_PROSE = {"bearer token", "secret option"}

# A token starts a word, or follows an escape that ends in a letter or digit: \n, %3D, a colour.
_START = r"(^|[^[:alnum:]]|\\[nrt]|%[[:xdigit:]]{2}|\[[\d;]*m)"


def _remove_tokens(pattern: str, text: bytes) -> bytes:
    cleaned: bytes = compiled(f"{_START}(?:{pattern})").sub(lambda found: found[1] + MARKER, text)
    return cleaned


def _remove_settings(name: str, text: bytes) -> bytes:
    def replace(found: Any) -> bytes:
        before, secret, after = found.groups()
        is_word = name in _ALSO_PROSE and not compiled(r"^[^-].*\d|^\d").search(secret)
        return b"".join((before, secret if is_word or is_stand_in(secret) else MARKER, after))

    cleaned: bytes = compiled("({})({})({})".format(*SETTINGS[name])).sub(replace, text)
    return cleaned


# Settings go first: a token inside one would otherwise leave the rest of it behind.
RULES = [
    *(Rule("".join(parts), partial(_remove_settings, name)) for name, parts in SETTINGS.items()),
    *(Rule(pattern, partial(_remove_tokens, pattern)) for pattern in TOKENS.values()),
]
