"""The settings of single sign-on. They say where the client secret is, and never hold it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from msgspec import Struct

from turnledger.base.errors import Invalid
from turnledger.base.sign_on_rules import Rule


class SignOn(Struct, frozen=True):
    issuer: str
    client_id: str
    rules: tuple[Rule, ...]
    groups_claim: str
    secret_file: Path | None
    secret_arn: str | None
    """In AWS Secrets Manager. With neither this nor a file, the client is a public one."""

    @classmethod
    def from_environment(
        cls, environ: Mapping[str, str], more_rules: Sequence[str] = ()
    ) -> Self | None:
        """None if sign-on is not set up at all."""
        issuer, client_id, groups_claim, secret_file, secret_arn = (
            environ.get(f"TURNLEDGER_SSO_{name}", "").strip()
            for name in ("ISSUER", "CLIENT_ID", "GROUPS_CLAIM", "SECRET_FILE", "SECRET_ARN")
        )
        listed = environ.get("TURNLEDGER_SSO_RULES", "").split(",")
        rules = [*filter(str.strip, listed), *more_rules]
        needed = {"an issuer": issuer, "a client id": client_id, "a rule": rules}
        if not any((*needed.values(), secret_file, secret_arn)):
            return None
        if missing := [name for name, value in needed.items() if not value]:
            raise Invalid(f"Single sign-on also needs {' and '.join(missing)}.")
        issuer = issuer.removesuffix("/.well-known/openid-configuration")
        if not is_secure(issuer):
            raise Invalid("The sign-on issuer must look like https://accounts.example.com.")
        return cls(
            issuer,
            client_id,
            tuple(map(Rule.parse, rules)),
            groups_claim or "groups",
            Path(secret_file).absolute() if secret_file else None,
            secret_arn or None,
        )

    @property
    def provider_name(self) -> str:
        return urlsplit(self.issuer).netloc

    @property
    def uses_groups(self) -> bool:
        return any(rule.kind == "group" for rule in self.rules)


def is_secure(address: str) -> bool:
    """Whether what is sent there is safe from the network."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    return (
        bool(parts.hostname) and "@" not in parts.netloc and (parts.scheme == "https" or is_local)
    )
