"""Restoring projects. One that this store knows under another id becomes a part of that."""

from turnledger.base.storage.interface import Store
from turnledger.base.storage.listing import Source, all_records
from turnledger.base.storage.transactions import Transaction
from turnledger.features.backup import lines
from turnledger.features.backup.merging import Result
from turnledger.features.deletion.projects import drop_if_empty
from turnledger.record import lists
from turnledger.record.projects import (
    ALIASES,
    PROJECTS,
    Alias,
    Project,
    free_name,
    merge_projects,
    project_at,
    set_alias,
    whole_project,
)


def merge_project(tx: Transaction, line: lines.ProjectLine) -> Result:
    """This store's names and merges win."""
    stored = tx.get(PROJECTS, line.id)
    if stored and stored.name:
        return "unchanged"
    project = Project(**line.without("merged_into"), parts=stored.parts if stored else [])
    same = _same_as(tx, project)
    if same is None:
        project.name = free_name(tx, [project.name])
        set_alias(tx, "name", project.name, project.id)
    tx.put(PROJECTS, project.id, project)
    if line.merged_into and same is None:
        # Its line may be yet to come, and then fills this one in.
        awaited = Project(id=line.merged_into, name="", created_at=line.created_at)
        same = tx.get(PROJECTS, line.merged_into) or awaited
    if same and whole_project(tx, same)[-1].id != project.id:
        merge_projects(tx, project, same)
    return "created"


def merge_alias(tx: Transaction, line: lines.AliasLine) -> Result:
    if tx.get(ALIASES, line.id) or not tx.get(PROJECTS, line.project):
        return "unchanged"
    tx.put(ALIASES, line.id, Alias(line.project, line.is_root))
    return "created"


def drop_empty_projects(store: Store) -> None:
    """An old export must not bring back the name of a project whose turns were all deleted."""
    for project in all_records(store, PROJECTS, [Source(lists.PROJECTS)]):
        drop_if_empty(store, project.id)


def _same_as(tx: Transaction, project: Project) -> Project | None:
    known = project_at(tx, "remote", project.remote)
    if known := known or project_at(tx, "repository", project.repository):
        return known
    named = project_at(tx, "name", project.name)
    are_two = named and all(each.remote or each.repository for each in (named, project))
    return None if are_two else named
