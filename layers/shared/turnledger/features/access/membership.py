"""Adding, listing and removing people, and telling a caller who they are."""

from functools import partial
from typing import Annotated

from msgspec import Meta, structs

from turnledger.base import times
from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page, offset_page
from turnledger.base.contract.requests import Label, ListRead, Read, Request
from turnledger.base.errors import Invalid, NotFound
from turnledger.base.roles import ANYONE, LOCAL, OWNERS, Caller, Role
from turnledger.base.storage.interface import Store
from turnledger.base.storage.transactions import Transaction, put_record, transact
from turnledger.features.access.owners import is_owners, keep_an_owner
from turnledger.features.access.people import PEOPLE, Person, PersonRole, person_id
from turnledger.features.access.reach import (
    Name,
    Prefixes,
    ProjectNames,
    grant_projects,
    in_words,
    project_names,
)
from turnledger.features.access.roster import PersonView, roster
from turnledger.features.access.tokens import TOKENS, Token, all_tokens
from turnledger.record.audit import audit
from turnledger.record.directory import ProjectDirectory


class Access(Request):
    name: Annotated[Name, Meta(description="With single sign-on, their e-mail address")]
    role: PersonRole
    projects: Annotated[ProjectNames | None, Meta(description="By name or id. By default, all")] = (
        None
    )
    prefixes: Annotated[Prefixes | None, Meta(description="What their cards may read")] = None


class OnePerson(Request):
    id: Annotated[Label, Meta(description="The person's id, or their name")]


class PeopleList(CursorFrame):
    people: list[PersonView]


class Self(Cuttable):
    person: str
    role: Role
    projects: list[str] | None
    """Null for all."""
    prefixes: list[str]
    tokenId: str
    expiresAt: str | None
    makesTokens: bool
    isPerson: bool
    """False if `person` is only the name of this token."""


def who_am_i(context: Context, _: Read) -> Self:
    """Whom the ledger takes the caller for, and how far they reach."""
    caller = context.caller
    token = TOKENS.get(context.store, caller.token_id)
    return {
        "person": caller.name,
        "role": caller.role,
        "projects": project_names(ProjectDirectory(context.store), caller.projects),
        "prefixes": list(caller.prefixes),
        "tokenId": caller.token_id,
        "expiresAt": caller.expires_at,
        "makesTokens": caller.is_admin or caller.makes_own_tokens,
        "isPerson": bool(token and (token.person or token.membership)),
    }


def list_people(context: Context, query: ListRead) -> Page[PersonView]:
    """People by name, with those who are only the name of some token, and those removed."""
    return offset_page("people", roster(context.store), query.cursor, query.limit)


def set_person(context: Context, access: Access) -> PersonView:
    """Add a person, or replace their access. It limits every token in their name at once."""
    store, caller, name = context.store, context.caller, access.name
    if name == LOCAL:
        raise Invalid(f"{LOCAL} stands for whoever has the store itself; choose another name.")
    tokens = _tokens_of(store, name)

    def work(tx: Transaction) -> Person:
        old = tx.get(PEOPLE, person_id(name))
        new = structs.replace(
            old or Person(name=name, role=access.role, created_at=times.now()),
            role=access.role,
            projects=grant_projects(tx, access.projects) if access.projects else None,
            prefixes=tuple(access.prefixes or ()),
            set_by=caller.name,
            removed_at=None,
        )
        if new.sign_on_by and new.sign_on_by <= times.now():
            # The owner vouches for them now. Sign-on may be off, and then nothing else could.
            new = structs.replace(new, sign_on_by=None)
        if not new.reach.is_admin and _is_owner(tx, old, tokens):
            keep_an_owner(tx, person=name)
        if new != old:
            tx.put(PEOPLE, person_id(name), new)
            was = in_words(tx, old.role, old.projects) if old and not old.removed_at else None
            now = in_words(tx, new.role, new.projects)
            audit(tx, caller, "person", name, f"{now}; was {was}" if was else f"added as {now}")
        return new

    person = transact(store, work)
    for token in tokens:
        transact(store, partial(_adopt, id=token.id, person=person))
    return next(each for each in roster(store) if each["name"] == name)


def remove_person(context: Context, asked: OnePerson) -> None:
    """End all of a person's tokens and logins at once, and refuse their sign-on.

    What they recorded stays, under their name.
    """
    store = context.store
    ids = asked.id, person_id(asked.id)
    known = (each["name"] for each in roster(store) if each["id"] in ids)
    if (name := next(known, None)) is None:
        raise NotFound(f"There is no person {asked.id}; list the people to find their name.")
    transact(store, partial(_remove, caller=context.caller, name=name))
    # Those that were made before the person had a row end only here.
    for token in _tokens_of(store, name):
        put_record(store, TOKENS, token.id, None)


def _remove(tx: Transaction, caller: Caller, name: str) -> None:
    old, now = tx.get(PEOPLE, person_id(name)), times.now()
    if old and old.removed_at:
        return
    if _is_owner(tx, old, _tokens_of(tx.store, name)):
        keep_an_owner(tx, person=name)
    person = old or Person(name=name, role="reader", created_at=now)
    gone = structs.replace(
        person, removed_at=now, subject=None, sign_on_by=None, membership=person.membership + 1
    )
    tx.put(PEOPLE, person_id(name), gone)
    audit(tx, caller, "person", name, "removed")


def _adopt(tx: Transaction, id: str, person: Person) -> None:
    """Put a token that had only the person's name under their limits."""
    token = tx.get(TOKENS, id)
    if token and token.membership is None and not token.minted_with:
        tx.put(TOKENS, id, structs.replace(token, membership=person.membership))


def _tokens_of(store: Store, name: str) -> list[Token]:
    return [token for token in all_tokens(store) if token.is_of(name)]


def _is_owner(tx: Transaction, person: Person | None, tokens: list[Token]) -> bool:
    is_listed = bool(person and not person.removed_at and person.reach.is_admin)
    return is_listed or any(is_owners(tx, token) for token in tokens)


WHO_AM_I = Operation("GET", "/api/gv/whoami", who_am_i, ANYONE, Self)
LIST_PEOPLE = Operation("GET", "/api/gv/people", list_people, OWNERS, PeopleList)
SET_PERSON = Operation("POST", "/api/gv/people", set_person, OWNERS, PersonView)
REMOVE_PERSON = Operation("DELETE", "/api/gv/people/{id}", remove_person, OWNERS, None, 204)
OPERATIONS = (WHO_AM_I, LIST_PEOPLE, SET_PERSON, REMOVE_PERSON)
