"""Making a token, with no more reach than its maker and its person have."""

from typing import Annotated, Literal

from msgspec import Meta

from turnledger.base import times
from turnledger.base.contract.operation import Context
from turnledger.base.contract.requests import Id, Label, Request
from turnledger.base.errors import Conflict, Forbidden, Invalid, NotFound
from turnledger.base.roles import LOCAL, REVIEWERS, Caller
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.derived.attribution import project_shown
from turnledger.features.access.issuing import IssuedToken, issue
from turnledger.features.access.people import PEOPLE, Person, person_id
from turnledger.features.access.reach import (
    ROLES_UNDER,
    Name,
    Prefixes,
    ProjectNames,
    Reach,
    check_prefixes,
    grant_projects,
    person_name,
)
from turnledger.features.access.tokens import new_token_id
from turnledger.record.flows import SESSIONS, ensure_session
from turnledger.record.idempotency import claim
from turnledger.record.kontasks import KONTASKS
from turnledger.record.reader import ProjectReader


class WorkingFolder(Request):
    """As a turn shows it."""

    cwd: Annotated[str, Meta(min_length=1, max_length=4096)]
    root: Annotated[str, Meta(max_length=4096)] | None = None
    repository: Annotated[str, Meta(max_length=4096)] | None = None
    remote: Annotated[str, Meta(max_length=4096)] | None = None


class NewToken(Request):
    role: Literal["owner", "reviewer", "agent", "reader", "capture"]
    name: Annotated[
        Label | None, Meta(description="What it is for. With no person, its author")
    ] = None
    person: Annotated[
        Name | None, Meta(description="Whose it is: the author of what it writes")
    ] = None
    projects: Annotated[
        ProjectNames | None, Meta(description="Limit it to these, by name or id")
    ] = None
    checkout: Annotated[
        WorkingFolder | None, Meta(description="Or to the project of turns run here")
    ] = None
    prefixes: Annotated[Prefixes | None, Meta(description="What its session tokens may read")] = (
        None
    )
    ttl_seconds: Annotated[int, Meta(ge=1, le=3650 * times.DAY_SECONDS)] | None = None


class NewSessionToken(Request):
    id: Id
    kontask_id: Id | None = None
    prefixes: Annotated[
        Prefixes | None, Meta(description="By default, all that the caller has")
    ] = None
    ttl_seconds: Annotated[int, Meta(ge=1, le=times.DAY_SECONDS)] = 3600


def create_token(context: Context, new: NewToken) -> IssuedToken:
    """Make a token. It is shown once, and only its hash is stored.

    An owner of every project makes any. A person makes their own, within their own reach.
    """
    caller = token_manager(context)
    if not caller.is_admin and new.person not in (None, person_name(caller.name)):
        raise Forbidden(
            f"Only an owner of every project makes tokens for others than {caller.name}."
        )

    def work(tx: Transaction) -> IssuedToken:
        author = (new.person or new.name) if caller.is_admin else caller.name
        person = _member(tx, author)
        author, projects = person.name if person else author, None
        if caller.is_admin:
            limit = person.reach if person else Reach(caller.role, None, caller.prefixes)
        else:
            limit = Reach(caller.role, caller.projects, caller.prefixes)
            # Unless its maker has fewer, it follows the person's projects as they change.
            if limit.projects is not None and not (person and person.reach == limit):
                projects = tuple(sorted(limit.projects))
        if new.role not in ROLES_UNDER[limit.role]:
            raise Forbidden(f"{author} has the role {limit.role}, so no {new.role} token.")
        if new.prefixes:
            check_prefixes(new.prefixes, limit.prefixes)
        if new.checkout:
            projects = (_project_at(tx, new.checkout, limit),)
        if new.projects:
            projects = grant_projects(tx, new.projects, limit.projects)
        is_own = person_name(author or "") == person_name(caller.name)
        is_for_own_agent = is_own and new.role not in REVIEWERS
        return issue(
            tx,
            caller,
            claim(tx, context, new, new_token_id()),
            kind="issued" if caller.is_admin and not is_for_own_agent else "own",
            role=new.role,
            name=new.name,
            person=author if person or new.person or not caller.is_admin else None,
            membership=person.membership if person else None,
            projects=projects,
            prefixes=tuple(new.prefixes or _narrower(limit, person)),
            expires_at=_expiry(new.ttl_seconds, caller, person),
        )

    return transact(context.store, work)


def create_session_token(context: Context, new: NewSessionToken) -> IssuedToken:
    """Make a short-lived token for the file tools, bound to one session."""
    caller, reader = context.caller, ProjectReader.of(context)
    is_for_card = new.id.startswith("kontask:")

    def work(tx: Transaction) -> IssuedToken:
        session = tx.get(SESSIONS, new.id)
        if not (reader.only(session) if session else is_for_card):
            raise NotFound(f"There is no session {new.id}; create it, or use kontask:<id>.")
        card = tx.get(KONTASKS, new.id.removeprefix("kontask:")) if is_for_card else None
        if reader.allowed is not None:
            for id in filter(None, (new.kontask_id, card.id if card else None)):
                reader.kontask(id)
        check_prefixes(new.prefixes or (), caller.prefixes)
        project = card.project if card else reader.default_project
        ensure_session(tx, new.id, at=times.now(), by=caller.name, project=project)
        return issue(
            tx,
            caller,
            claim(tx, context, new, new_token_id()),
            role="session",
            person=caller.name,
            expires_at=min(filter(None, (times.from_now(new.ttl_seconds), caller.expires_at))),
            minted_with=None if caller.token_id == LOCAL else caller.token_id,
            session_id=new.id,
            kontask_id=new.kontask_id,
            prefixes=tuple(new.prefixes or caller.prefixes),
        )

    return transact(context.store, work)


def token_manager(context: Context) -> Caller:
    if not (context.caller.is_admin or context.caller.makes_own_tokens):
        raise Forbidden(
            "This token may not manage tokens; use an owner's, or the one that a person was given."
        )
    return context.caller


def _member(tx: Transaction, name: str | None) -> Person | None:
    person = tx.get(PEOPLE, person_id(name)) if name else None
    if person and person.removed_at:
        raise Conflict(f"{name} was removed. Add them again first: `turnledger people add`.")
    return person


def _expiry(seconds: int | None, maker: Caller, person: Person | None) -> str | None:
    """A person's own token ends with its maker, unless it rests on their signing on again."""
    may_outlast = maker.is_admin or (person and person.sign_on_by)
    ends = times.from_now(seconds) if seconds else None, None if may_outlast else maker.expires_at
    return min(filter(None, ends), default=None)


def _project_at(tx: Transaction, checkout: WorkingFolder, limit: Reach) -> str:
    reader = ProjectReader(tx.store, limit.projects)
    found = project_shown(tx, checkout.present(), reader).project
    if not found:
        raise Invalid("checkout shows no project; give the folder of one.")
    if not reader.sees(found):
        own = " and ".join(reader.names()) or "no project"
        raise Forbidden(f"You have {own}, and this folder is another's. Ask an owner for it.")
    return grant_projects(tx, [found])[0]


def _narrower(limit: Reach, person: Person | None) -> tuple[str, ...]:
    """The maker's prefixes, unless the new token would have no more than those anyway."""
    usual = person.reach if person else Reach.granted(limit.role, limit.projects, ())
    return () if limit.prefixes == usual.prefixes else limit.prefixes
