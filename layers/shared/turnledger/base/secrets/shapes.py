"""Secrets that are known by their own shape, or by the syntax around them."""

from functools import partial
from typing import Any, NamedTuple

from turnledger.base.secrets.patterns import MARKER, Rule, compiled
from turnledger.base.secrets.values import is_stand_in, looks_generated, looks_random

# A row's last repeat is open-ended, so that no tail of a longer token is left behind.
# Each starts with fixed text: a leading repeat multiplies the states of the scan for all hints.
TOKENS = {
    "Turnledger": r"tl_[0-9a-f]{16}_[\w-]{43,}",
    "AWS access key id": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "AWS Bedrock": r"(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/]{60,}=*",
    "Google API key": r"AIza[\w-]{30,}",
    "Google OAuth": r"(?:ya29\.|GOCSPX-|1//0)[\w-]{20,}",
    "GitHub": r"(?:gh[pousr]_[[:alnum:]]{20,}|github_pat_\w{22,})",
    "GitLab": r"gl(?:pat|rt|dt|ptt|oas|cbt|soat|agent|ft|ffct|imt)-[\w-]{20,}(?:\.\d\d\.\w+)?",
    "GitLab runner": r"GR1348941[\w-]{20,}",
    "Anthropic, OpenAI, OpenRouter": r"sk-(?:ant|proj|svcacct|admin|or|live|test|None)-[\w-]{16,}",
    "OpenAI and its imitators": r"sk-[[:alnum:]]{20,}",
    "Groq, xAI, Perplexity, Replicate": r"(?:gsk_|xai-|pplx-|r8_)[[:alnum:]]{32,}",
    "NVIDIA, Pinecone, Tavily": r"(?:nvapi-|pcsk_|tvly-)[\w-]{30,}",
    "LangSmith": r"lsv2_(?:pt|sk)_\w{32,}",
    "Databricks": r"dapi[0-9a-f]{32,}(?:-\d)?",
    "Hugging Face": r"hf_[[:alnum:]]{30,}",
    "Stripe": r"(?:[sr]k_(?:live|test)|whsec)_[[:alnum:]]{16,}",
    "Square": r"sq0(?:atp|csp)-[\w-]{22,}",
    "Slack": r"(?:xox[abceoprs]|xapp)-\d[\w-]{9,}",
    "SendGrid": r"SG\.[\w-]{16,}\.[\w-]{16,}",
    "Resend": r"re_[[:alnum:]]{8,9}_[[:alnum:]]{24}\b",
    "crates.io": r"cio[[:alnum:]]{32}\b",
    "RubyGems": r"rubygems_[0-9a-f]{48,}",
    "npm": r"npm_[[:alnum:]]{30,}",
    "PyPI": r"pypi-AgE[\w-]{30,}",
    "Docker Hub": r"dckr_pat_[\w-]{20,}",
    "DigitalOcean": r"do[opr]_v1_[[:alnum:]]{32,}",
    "Fly.io": r"(?:fm[12][ar]?|fo1)_[\w+/=-]{40,}",
    "Netlify": r"nf[pcou]_[[:alnum:]]{32,}",
    "Vercel": r"vc[aikpr]_[[:alnum:]]{40,}",
    "Render, Fireworks": r"(?:rnd|fw)_[[:alnum:]]{24,}",
    "Heroku": r"HRKU-[\w-]{32,}",
    "Pulumi": r"pul-[0-9a-f]{40,}",
    "Terraform Cloud": r"atlasv1\.[\w=-]{40,}",
    "PlanetScale": r"pscale_(?:pw|tkn|oauth)_[\w=-]{30,}",
    "Doppler": r"dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]+\.)?[[:alnum:]]{40,}",
    "Atlassian": r"AT[AC]TT3[\w=-]{40,}",
    "Sentry": r"sntry[su]_[\w+/=]{40,}",
    "Grafana": r"gl(?:sa|c)_[\w+/=]{32,}",
    "New Relic, Postman": r"(?:NRAK|PMAK)-[[:alnum:]]{24,}(?:-[[:alnum:]]+)?",
    "Figma": r"figd_[\w-]{32,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[[:alnum:]]{32,}",
    "Supabase": r"(?:sbp_[[:alnum:]]{32,}|sb_secret_[\w-]{20,})",
    "Linear, Notion": r"(?:lin_api|ntn)_[[:alnum:]]{32,}",
    "Vault": r"hv[sb]\.[\w-]{24,}",
    "Tailscale": r"tskey-[a-z]+-[\w-]{20,}",
    "age": r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{40,}",
    "1Password": r"ops_eyJ[\w+/=-]{40,}",
    "Alibaba Cloud": r"LTAI[[:alnum:]]{16,20}\b",
    "Artifactory": r"(?:AKCp|cmVmdGtu)[[:alnum:]]{50,}",
    "Brevo, Mailgun": r"(?:xkeysib|xsmtpsib|key)-[0-9a-f]{32,}(?:-[[:alnum:]]+)?",
    "Buildkite, CircleCI": r"(?:bk(?:ua|ar|ct)|CCIP(?:AT|RJ))_\w{38,}",
    "Dropbox": r"sl\.(?:u\.)?[\w-]{100,}",
    "Dynatrace": r"dt0[cs]\d\d\.[A-Z0-9]{8,24}\.[A-Z0-9]{64,}",
    "HubSpot": r"pat-(?:na|eu)\d-[0-9a-f-]{36,}",
    "Laravel": r"base64:[A-Za-z0-9+/]{43}=",
    "Mapbox": r"sk\.eyJ[\w.-]{40,}",
    "OpenShift": r"sha256~[\w-]{43,}",
    "PostHog, Prefect, ReadMe, Sourcegraph": r"(?:phx|pnu|rdme|sgp)_\w{36,}",
    "Salesforce": r"00D[[:alnum:]]{12,15}![\w.]{60,}",
    "Twilio": r"SK[0-9a-f]{32}\b",
    "JWT, JWE": r"eyJ[\w-]{8,}\.[\w-]*\.[\w-]*(?:\.[\w-]+)*|eyJ[\w-]{8,}\.eyJ[\w-]+",
}

# These start with no fixed text, so each has a hint from further on.
UNPREFIXED_TOKENS = {
    "Discord bot": (r"\.[\w-]{6}\.[\w-]{27}", r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}"),
    "Mailchimp": (r"-us\d", r"[0-9a-f]{32}-us\d\d?"),
}


class Slot(NamedTuple):
    """A place in some syntax that holds a secret."""

    before: str
    secret: str
    after: str = ""
    earlier: str = ""
    """What must come some way before. It is left out of the hint, which has to stay short."""
    hint: str = ""
    """In place of the usual one, where that would match too often, or start nearly anywhere."""
    in_prose: bool = False
    """Whether sentences have this form too, as in "pass --token to log in"."""
    is_random: bool = False
    """Whether names have this form too, so that only a plainly random value is a secret."""


_QUOTE = r"""[\\"'`]*"""
_ARGUMENT = r"""[^\s"'`\\]+"""
_PHRASE = r"""[^\s"'`\\,;)]+(?: +[^\s"'`\\]+)+"""
_OPTIONS = r"(?: +-[\w=.-]+(?: +[\w.@$-]+)?)*?"
_LOGINS = r"sshpass|(?:docker|podman|az) login(?: [\w.:/]+)?|mongo(?:sh)?"
_SCHEMES = "bearer|basic|token|bot|[a-z-]*key|oauth|ssws|splunk"
_LITERAL = rf"--from-literal[ =]{_QUOTE}[\w.-]+"
_STORES = "secret (?:set|generic)|secretsmanager |put-parameter"
_ENDS_A_NAME = "(?:PASSWORD|SECRET|TOKEN|(?:API|SECRET|ACCESS)_KEY)"

SLOTS = {
    # Digits up to a slash are a port. Anything else may be a password that was never escaped.
    "password in a URL": Slot(
        r"""://[^\s:/?#"'\[\]]*:""",
        r"""\d*[^\d\s/?"'`][^\s/"'`]*|\d+|\d*[A-Za-z][^\s"'`@]*""",
        r"@[\w\[$<{]",
    ),
    "token as a URL's user": Slot(r"https?://", r"[[:alnum:]]{24,}", "@"),
    "Authorization header": Slot(
        rf"(?i:authorization{_QUOTE}\]? *[:=,] *{_QUOTE}(?:{_SCHEMES}) +)",
        r"[\w.~+/=:|-]{6,}",
    ),
    "bearer token": Slot(r"[Bb]earer +", r"[\w.~+/=-]{20,}", in_prose=True),
    "curl's user": Slot(
        rf" (?:-u|--user)[ =]{_QUOTE}[\w.@-]*:", _ARGUMENT, earlier=r"curl(?:[^\n|]|\\\r?\n)*?"
    ),
    "MySQL's -p": Slot(
        rf" -p{_QUOTE}",
        _ARGUMENT,
        earlier=f"(?:mysql|mysqldump|mariadb){_OPTIONS}",
        hint="(?:mysql|mysqldump|mariadb) +-",
    ),
    "a login's -p": Slot(rf"(?:{_LOGINS}){_OPTIONS} -p {_QUOTE}", _ARGUMENT),
    "Redis's -a": Slot(rf"redis-cli{_OPTIONS} -a {_QUOTE}", _ARGUMENT),
    "a -P": Slot(rf"(?:sqlcmd|zip){_OPTIONS} -P {_QUOTE}", _ARGUMENT),
    "Vault's login": Slot(rf"vault login {_QUOTE}", r"[\w.]{12,}", in_prose=True),
    "htpasswd": Slot(rf"htpasswd -[a-zA-Z]*b[a-zA-Z]* \S+ \S+ {_QUOTE}", r"[^\s\"'`\\|>;&]+"),
    ".pgpass": Slot(r":5432:[\w*-]+:[\w.*@-]+:", _ARGUMENT),
    "Secrets Manager's reply": Slot(r"""SecretString\\*": \\*\"""", r"""[^\s"\\{][^\n"\\]*"""),
    "Neon's password": Slot(r"npg_", r"[[:alnum:]]{12}\b", in_prose=True),
    "a command that sets one": Slot(
        rf"set(?:x|env| -[gxU]+)? \w*{_ENDS_A_NAME} {_QUOTE}",
        _ARGUMENT,
        in_prose=True,
    ),
    "AWS's or npm's settings": Slot(
        rf"set \S*(?:secret_access_key|_authToken) {_QUOTE}", _ARGUMENT
    ),
    "a secret store's option": Slot(
        rf" (?:-b ?|(?:--body|--value|--secret-string|{_LITERAL})[ =]){_QUOTE}",
        _ARGUMENT,
        earlier=rf"(?:{_STORES})(?:[^\n|;&]|\\\r?\n)*?",
        hint=_STORES,
    ),
    "Redis's settings": Slot(rf"(?:requirepass|masterauth) {_QUOTE}", _ARGUMENT, in_prose=True),
    "OpenSSL's pass:": Slot(rf"-pass(?:in|out|word)? {_QUOTE}pass:", _ARGUMENT),
    "keytool": Slot(rf" -(?:store|key)pass {_QUOTE}", _ARGUMENT),
    "PowerShell": Slot(r"""ConvertTo-SecureString (?:-String )?\\*["']""", _ARGUMENT),
    "a header that fetch refused": Slot(
        r"""Headers\.\w+: \\*"(?:\w+ )?""", _ARGUMENT, in_prose=True
    ),
    "a header that was refused": Slot(
        r"""(?:Invalid|Illegal) header value:? b?\\*["'](?:\w+ )?""", _ARGUMENT, in_prose=True
    ),
    "Dockerfile's ENV": Slot(rf"ENV \w*{_ENDS_A_NAME} +{_QUOTE}", _ARGUMENT),
    "SQL": Slot(r"(?:PASSWORD|IDENTIFIED BY|with password|identified by) '", r"[^\s'\\]+", "'"),
    "Oracle's URL": Slot(r"jdbc:oracle:\w+:\w+/", r"""[^\s@"'\\]+""", "@"),
    "Go's MySQL address": Slot(r"\w:", r"""[^\s:@"'\\]+""", r"@tcp\(", hint=r"@tcp\("),
    ".netrc": Slot(r"login \S+(?:\s|\\[nrt])+password +", _ARGUMENT, in_prose=True),
    "PASS": Slot(rf"PASS={_QUOTE}", _ARGUMENT, in_prose=True),
    "a labelled key": Slot(
        rf"(?i:(?:api|access|secret) key)(?: \[None\]:|:| is) +{_QUOTE}",
        r"[\w/+=-]{20,}",
        in_prose=True,
    ),
    "a password in a sentence": Slot(
        rf"(?i:pass(?:word|phrase) is):? +{_QUOTE}", r"""[^\s"'`\\]*[^\s"'`\\.,]""", in_prose=True
    ),
    "a word that announces one": Slot(
        rf"(?i:token|secret)(?: is)? +{_QUOTE}", r"[\w+/=.:-]{20,}", is_random=True
    ),
    "AWS secret beside its id": Slot(r"AKIA[A-Z0-9]{16}[,: ]+", r"[A-Za-z0-9/+]{40,}"),
    "command option": Slot(
        rf" --(?:[a-z]+-)*(?:password|passphrase|token|api-key|secret|secret-key) {_QUOTE}",
        _ARGUMENT,
        in_prose=True,
    ),
    "XML element": Slot(
        r"(?i:password|secret|api_?key|(?:access|auth)_?token)>", r'[^\s<"]+', "</"
    ),
    "Azure client secret": Slot(r"\dQ~", r"[\w~.-]{31,}"),
    "Telegram bot": Slot(r"\d{5}:", r"AA[\w-]{32,}", hint=r"\d:AA[\w-]{32}"),
    "Slack webhook": Slot(r"hooks\.slack\.com/services/", r"[\w/]{20,}"),
    "Discord webhook": Slot(r"discord(?:app)?\.com/api/webhooks/\d+/", r"[\w-]{20,}"),
    "Teams or Zapier webhook": Slot(
        r"(?:webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/", r"[\w@/-]{12,}"
    ),
    "signed URL": Slot(r"[?&](?:X-Amz-Signature|X-Goog-Signature|sig)=", r"[\w%+/=-]{32,}"),
}

_UNLISTED_TOKEN = Slot(
    r"(?:sk|key|api|apk|pat|token|secret|live)[_-]", r"[[:alnum:]]{24}[\w-]*", is_random=True
)

# A token starts a word, or follows an escape that ends in a letter or digit: \n, %3D, a colour.
_START = r"(^|[^[:alnum:]]|\\[nrt]|%[[:xdigit:]]{2}|\[[\d;]*m)"


def _remove_tokens(pattern: str, text: bytes) -> bytes:
    cleaned: bytes = compiled(f"{_START}(?:{pattern})").sub(lambda found: found[1] + MARKER, text)
    return cleaned


def _empty_slots(slot: Slot, text: bytes) -> bytes:
    def replace(found: Any) -> bytes:
        before, secret, after = found.groups()
        is_word = slot.in_prose and (secret.startswith(b"-") or not looks_generated(secret, 6))
        is_word = is_word or (slot.is_random and not looks_random(secret))
        return b"".join((before, secret if is_word or is_stand_in(secret) else MARKER, after))

    if slot.secret == _ARGUMENT and slot.before.endswith(_QUOTE):
        # Within quotes, an argument goes on past a space.
        opened = slot.before.removesuffix(_QUOTE) + r"""\\*["']"""
        text = _empty_slots(Slot(opened, _PHRASE, r"""\\*["'](?:$|\W)""", slot.earlier), text)
    pattern = compiled(f"({slot.earlier}{slot.before})({slot.secret})({slot.after})")
    cleaned: bytes = pattern.sub(replace, text)
    return cleaned


def _slot_rule(slot: Slot) -> Rule:
    hint = slot.hint or f"{slot.before}(?:{slot.secret}){slot.after}"
    return Rule(hint, partial(_empty_slots, slot))


SLOT_RULES = [_slot_rule(slot) for slot in SLOTS.values()]
TOKEN_RULES = [
    *(Rule(pattern, partial(_remove_tokens, pattern)) for pattern in TOKENS.values()),
    *(Rule(hint, partial(_remove_tokens, pattern)) for hint, pattern in UNPREFIXED_TOKENS.values()),
    _slot_rule(_UNLISTED_TOKEN),
]
