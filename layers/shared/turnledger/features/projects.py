"""Listing, renaming and merging projects."""

from itertools import islice
from typing import Annotated

from msgspec import Meta

from turnledger.base.contract.operation import Context, Operation
from turnledger.base.contract.replies import CursorFrame, Cuttable, Page
from turnledger.base.contract.requests import Id, Label, ListRead, Request, Title
from turnledger.base.errors import Conflict
from turnledger.base.roles import OWNERS, READERS
from turnledger.base.storage.cursors import offset_of
from turnledger.base.storage.listing import Window
from turnledger.base.storage.transactions import Transaction, transact
from turnledger.record import lists
from turnledger.record.audit import audit
from turnledger.record.flows import FLOWS
from turnledger.record.projects import (
    MAX_NAME,
    PROJECTS,
    Project,
    known_project,
    merge_projects,
    project_at,
    set_alias,
    whole_project,
)
from turnledger.record.reader import ProjectReader
from turnledger.record.turns import BRIEFS


class ProjectsQuery(ListRead):
    scope: Annotated[str | None, Meta(description="Only the project that has or had this name")] = (
        None
    )


class Renaming(Request):
    id: Annotated[Id, Meta(description="The project's id, or its name")]
    scope: Annotated[Title, Meta(max_length=MAX_NAME, description="The new name")]


class Merger(Request):
    id: Annotated[Id, Meta(description="The project's id, or its name")]
    into: Annotated[Label, Meta(description="The id or the name of the project that stays")]


class ProjectView(Cuttable):
    id: str
    scope: str
    repositories: list[str]
    """Each by its remote, or by its folder if it has none. Empty if only names were seen."""
    merged: list[str]
    """The names of the projects that were merged into it."""
    lastTurnAt: str | None


class ProjectList(CursorFrame):
    projects: list[ProjectView]


def list_projects(context: Context, query: ProjectsQuery) -> Page[ProjectView]:
    """Projects, by name."""
    reader, start = ProjectReader.of(context), offset_of(query.cursor)
    found = filter(None, [reader.named(query.scope)]) if query.scope else reader.projects()
    ordered = sorted(found, key=lambda project: (project.name.casefold(), project.name))
    views = ((at, each, _view(reader, each)) for at, each in enumerate(ordered[start:], start))
    # A subagent that came before its parent, or a turn that moved, can leave a project empty.
    in_use = (
        (at, view)
        for at, project, view in views
        if view["lastTurnAt"] or project.pinned or query.scope or _has_flows(reader, project)
    )
    page = list(islice(in_use, query.limit + 1))
    return Page(
        "projects",
        [view for _, view in page[: query.limit]],
        lambda count: {"nextCursor": str(page[count][0]) if count < len(page) else None},
    )


def rename_project(context: Context, asked: Renaming) -> ProjectView:
    """Give a project another name. Its old one still leads to it, in posts and in filters."""
    id, name = _find(ProjectReader.of(context), asked.id).id, asked.scope.strip()

    def work(tx: Transaction) -> Project:
        project, holder = _current(tx, id), project_at(tx, "name", name)
        if holder and holder.name == name and holder.id not in project.ids:
            raise Conflict(f"Another project is named {name}; choose another name, or merge them.")
        if project.name != name:
            audit(tx, context.caller, "project", name, f"renamed from {project.name}")
        project.name, project.pinned = name, True
        tx.put(PROJECTS, id, project)
        if holder is None or holder.id not in project.ids:
            set_alias(tx, "name", name, id)
        return project

    return _view(ProjectReader.of(context), transact(context.store, work))


def merge_project(context: Context, asked: Merger) -> ProjectView:
    """Make a project, with all that it holds and will hold, a part of another, for good."""
    reader = ProjectReader.of(context)
    part_id, into_id = (_find(reader, name).id for name in (asked.id, asked.into))

    def work(tx: Transaction) -> Project:
        part, into = _current(tx, part_id), _current(tx, into_id)
        if part.id in into.ids:
            return into
        if part.merged_into or whole_project(tx, into)[-1].id == part.id:
            raise Conflict(f"Project {part.name} has been merged meanwhile; list the projects.")
        merge_projects(tx, part, into)
        audit(tx, context.caller, "project", part.name, f"merged into {into.name}")
        return into

    return _view(ProjectReader.of(context), transact(context.store, work))


def _find(reader: ProjectReader, name: str) -> Project:
    return known_project(reader.named(name) or reader.project(name), name)


def _current(tx: Transaction, id: str) -> Project:
    return known_project(tx.get(PROJECTS, id), id)


def _has_flows(reader: ProjectReader, project: Project) -> bool:
    return bool(reader.page(FLOWS, reader.held_by(project, lists.FLOWS), Window(1)).records)


def _view(reader: ProjectReader, project: Project) -> ProjectView:
    parts = reader.load(project.parts)
    latest = reader.page(BRIEFS, reader.held_by(project, lists.TURNS), Window(1)).records
    known = (each.remote or each.repository for each in (project, *parts))
    return {
        "id": project.id,
        "scope": project.name,
        "repositories": list(dict.fromkeys(filter(None, known))),
        "merged": sorted({part.name for part in parts} - {project.name}),
        "lastTurnAt": latest[0].created_at if latest else None,
    }


_ALL, _ONE = "/api/gv/projects", "/api/gv/projects/{id}"

LIST_PROJECTS = Operation("GET", _ALL, list_projects, READERS, ProjectList)
RENAME_PROJECT = Operation("PATCH", _ONE, rename_project, OWNERS, ProjectView)
MERGE_PROJECT = Operation("POST", f"{_ONE}/merge", merge_project, OWNERS, ProjectView)
OPERATIONS = (LIST_PROJECTS, RENAME_PROJECT, MERGE_PROJECT)
