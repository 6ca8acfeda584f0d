"""Logging in makes a token that ends by itself, and logging out revokes it."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from turnledger.base import times
from turnledger.base.errors import Conflict, Forbidden
from turnledger.base.roles import LOCAL, Caller
from turnledger.base.storage.interface import Store
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.features.access.issuing import IssuedToken, issue
from turnledger.features.access.owners import keep_an_owner
from turnledger.features.access.people import PEOPLE, Person, PersonRole, person_id
from turnledger.features.access.reach import grant_projects, in_words
from turnledger.features.access.tokens import TOKENS, Kind, new_token_id
from turnledger.record.audit import audit
from turnledger.record.idempotency import Claim

LOGIN_SECONDS = 7 * times.DAY_SECONDS
SIGN_ON_SECONDS = 30 * times.DAY_SECONDS

_LAST_OWNER = (
    "is the last owner, and the rules no longer say so; mend the rules, or make another owner "
    "with `turnledger token create --role owner`"
)


class Identity(NamedTuple):
    """Someone for whom an identity provider vouches, and what the rules give them."""

    name: str
    subject: str
    role: PersonRole | None
    """None if they match no rule."""
    projects: Sequence[str] | None = None
    """By name. None for all."""


def log_in(store: Store, caller: Caller) -> IssuedToken:
    """A browser's login, so that its cookie never holds the token that was pasted."""
    is_local = caller.token_id == LOCAL
    return transact(
        store,
        lambda tx: issue(
            tx,
            caller,
            _fresh(),
            kind="login",
            role=caller.role,
            name="by link" if is_local else "by token",
            person=caller.name,
            minted_with=None if is_local else caller.token_id,
            expires_at=min(filter(None, (times.from_now(LOGIN_SECONDS), caller.expires_at))),
        ),
    )


def log_out(store: Store, caller: Caller) -> None:
    """End the caller's token, if it is a browser's login."""

    def work(tx: Transaction) -> None:
        if (token := tx.get(TOKENS, caller.token_id)) and token.kind == "login":
            tx.put(TOKENS, token.id, None)
            audit(tx, caller, "login", token.id, "logged out")

    transact(store, work)


def sign_on(
    store: Store,
    identity: Identity,
    *,
    label: str,
    kind: Kind = "login",
    seconds: int = LOGIN_SECONDS,
) -> IssuedToken:
    """A token for someone who has signed on. Raises Forbidden if they have no access.

    The rules set a person's access at each sign-on, until an owner sets it.
    """
    caller = Caller("reader", name=identity.name, token_id="sign-on")

    def work(tx: Transaction) -> IssuedToken | Forbidden:
        person = _admit(tx, caller, identity)
        if isinstance(person, str):
            audit(
                tx,
                caller,
                "login",
                None,
                f"refused: {person.partition(';')[0]}",
                status=Forbidden.status,
            )
            return Forbidden(f"{identity.name} {person}.")
        return issue(
            tx,
            structs.replace(caller, role=person.role),
            _fresh(),
            kind=kind,
            role=person.role,
            name=label,
            person=person.name,
            membership=person.membership,
            expires_at=times.from_now(seconds),
        )

    if isinstance(issued := transact(store, work), Forbidden):
        raise issued
    return issued


def _admit(tx: Transaction, caller: Caller, identity: Identity) -> Person | str:
    """The person as they now are, or why they are refused."""
    id = person_id(identity.name)
    known = person = tx.get(PEOPLE, id)
    if known and known.removed_at:
        return "was removed from this ledger; ask an owner"
    if known and known.subject not in (None, identity.subject):
        return "belongs to another account of the identity provider; ask an owner"
    if person is None or person.set_by is None:
        if known and _would_leave_no_owner(tx, known, identity):
            return _LAST_OWNER
        if identity.role is None:
            if known:  # They have left their group, so their earlier tokens end too.
                ended = known.membership + 1
                left = structs.replace(known, role="reader", projects=(), membership=ended)
                tx.put(PEOPLE, id, left)
            return "matches no rule of this ledger; ask an owner"
        projects = None if identity.projects is None else grant_projects(tx, identity.projects)
        person = person or Person(name=identity.name, role=identity.role, created_at=times.now())
        person = structs.replace(person, role=identity.role, projects=projects)
        if person != known:
            access = in_words(tx, person.role, projects)
            audit(tx, caller, "person", person.name, f"by the sign-on rules: {access}")
    again_by = times.from_now(SIGN_ON_SECONDS)
    tx.put(PEOPLE, id, structs.replace(person, subject=identity.subject, sign_on_by=again_by))
    return person


def _would_leave_no_owner(tx: Transaction, person: Person, identity: Identity) -> bool:
    """Refusing then gives them nothing that they would not keep by staying away."""
    if person.reach.is_admin and (identity.role != "owner" or identity.projects is not None):
        try:
            keep_an_owner(tx, person=person.name)
        except Conflict:
            return True
    return False


def _fresh() -> Claim:
    return Claim(new_token_id(), secrets.token_hex(16), repeated=False)
