"""How far a person or a token reaches: a role, some projects, and folders of the workspace."""

from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta

from turnledger.base import times
from turnledger.base.contract.parsing import After
from turnledger.base.contract.requests import Label, Title, not_blank
from turnledger.base.errors import Forbidden
from turnledger.base.roles import Role
from turnledger.base.settings import VOLUME
from turnledger.base.storage.interface import Store
from turnledger.base.storage.transactions import Transaction
from turnledger.features.files import paths
from turnledger.record.directory import ProjectDirectory
from turnledger.record.projects import MAX_NAME, PROJECTS, project_named

MAX_PROJECTS = 20
"""A grant makes those that are new in one transaction."""

ROLES_UNDER: dict[Role, tuple[Role, ...]] = {
    "owner": ("owner", "reviewer", "agent", "reader", "capture", "session"),
    "reviewer": ("reviewer", "agent", "reader", "capture", "session"),
    "agent": ("agent", "reader", "capture", "session"),
    "reader": ("reader",),
    "capture": ("capture",),
}
"""The tokens that the holder of each role may have. A reviewer's agents record their turns."""


def person_name(name: str) -> str:
    """An e-mail address is one person in any case, and sign-on gives it in lower case."""
    return name.strip().lower() if "@" in name else name.strip()


def _virtual_folder(prefix: str) -> str:
    path = prefix if prefix.startswith("/") else VOLUME + prefix
    if not f"{path}/".startswith(VOLUME) or ".." in path.split("/") or "\0" in path:
        raise ValueError(f"a prefix must lie under {VOLUME}, and hold no `..`")
    return path


_Prefix = Annotated[str, Meta(min_length=1, max_length=1024), After(_virtual_folder)]
Prefixes = Annotated[list[_Prefix], Meta(min_length=1, max_length=32)]
Name = Annotated[Label, After(not_blank), After(person_name)]
ProjectNames = Annotated[
    list[Annotated[Title, Meta(max_length=MAX_NAME)]], Meta(min_length=1, max_length=MAX_PROJECTS)
]


class Reach(NamedTuple):
    role: Role
    projects: frozenset[str] | None
    prefixes: tuple[str, ...]

    @classmethod
    def granted(
        cls, role: Role, projects: Iterable[str] | None, prefixes: Sequence[str]
    ) -> "Reach":
        """The workspace is not divided by project, so whoever has only some gets none unasked."""
        ids = None if projects is None else frozenset(projects)
        return cls(role, ids, tuple(prefixes or ([VOLUME] if ids is None else [])))

    @property
    def is_admin(self) -> bool:
        return self.role == "owner" and self.projects is None


def role_within(role: Role, limit: Role) -> Role | None:
    """What is left of a token's role when its holder has `limit`."""
    if role in ROLES_UNDER[limit]:
        return role
    return limit if role == "owner" else "reader" if role in ("reviewer", "agent") else None


def shared_projects(
    store: Store, ours: frozenset[str] | None, theirs: frozenset[str] | None
) -> frozenset[str] | None:
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    if ours <= theirs:
        return ours
    # One may have a project of which the other has only a part.
    first, second = ProjectDirectory(store, ours), ProjectDirectory(store, theirs)
    return frozenset(id for id in ours | theirs if first.sees(id) and second.sees(id))


def shared_prefixes(ours: Sequence[str], theirs: Sequence[str]) -> tuple[str, ...]:
    inside = [each for each in ours if lies_under(each, theirs)]
    return (*inside, *(t for t in theirs if lies_under(t, ours) and not lies_under(t, inside)))


def lies_under(prefix: str, folders: Sequence[str]) -> bool:
    return any(paths.starts_with(paths.parse(prefix), paths.parse(each)) for each in folders)


def check_prefixes(wanted: Sequence[str], held: Sequence[str]) -> None:
    if not held:
        raise Forbidden(
            "This access is limited to some projects, and covers no folder of the workspace. "
            "An owner can grant one with --prefix."
        )
    if not all(lies_under(prefix, held) for prefix in wanted):
        raise Forbidden(f"A prefix must lie under {' or '.join(held)}.")


def grant_projects(
    tx: Transaction, names: Iterable[str], held: frozenset[str] | None = None
) -> tuple[str, ...]:
    """The ids of projects, by name or id, that must lie within `held`.

    One with no turn yet is made. Each is kept from then on, since a project that was dropped and
    made again could have another id.
    """
    directory, ids = ProjectDirectory(tx.store, held), []
    for name in map(str.strip, names):
        if held is None:
            project = tx.get(PROJECTS, name) or project_named(tx, name, at=times.now())
            project.pinned = True
            tx.put(PROJECTS, project.id, project)
        elif found := directory.project(name) or directory.named(name):
            project = found
        else:
            own = " or ".join(directory.names()) or "none"
            raise Forbidden(f"A token cannot reach further than its maker or person: {own}.")
        ids.append(project.id)
    return tuple(sorted(set(ids)))


def project_names(directory: ProjectDirectory, ids: Iterable[str] | None) -> list[str] | None:
    """A part is named as itself, since whoever has it does not have the whole."""
    return None if ids is None else sorted(project.name for project in directory.load(ids))


def in_words(tx: Transaction, role: Role, projects: Iterable[str] | None) -> str:
    """For the audit log."""
    if projects is None:
        return f"{role} of all projects"
    found = filter(None, (tx.get(PROJECTS, id) for id in projects))
    return f"{role} of {', '.join(sorted(project.name for project in found))}"
