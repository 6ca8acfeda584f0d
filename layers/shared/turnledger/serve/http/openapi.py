"""The OpenAPI description, made from the operations."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from turnledger import __version__
from turnledger.base.contract.operation import JSON, Operation
from turnledger.base.contract.parsing import alternatives
from turnledger.base.contract.replies import Markdown, Slice
from turnledger.base.contract.requests import ObjectRead
from turnledger.base.contract.schemas import name_in, schemas_of, without_null
from turnledger.base.errors import ErrorReply
from turnledger.base.jsontext import Json
from turnledger.serve.http.functions import operations

_PUBLIC = {"/health": "Whether the service is up.", "/openapi.json": "This description."}


@cache
def description() -> Json:
    described = operations()
    replies = [shape for operation in described for shape in _shapes(operation)]
    requests = [operation.request for operation in described]
    schemas, components = schemas_of([ErrorReply, *replies, *requests])
    for name in set(_cuttable(components)):
        _allow_cuts(components[name])
    paths: Json = {path: {"get": _public(summary)} for path, summary in _PUBLIC.items()}
    for operation in described:
        request = components[name_in(schemas[operation.request])]
        entry = _entry(operation, request, schemas)
        paths.setdefault(operation.path, {})[operation.method.lower()] = entry
    for name in {name_in(schemas[operation.request]) for operation in described}:
        del components[name]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Turnledger", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _entry(operation: Operation[Any], request: Json, schemas: dict[Any, Json]) -> Json:
    in_path = re.findall(r"\{(\w+)\}", operation.path)
    members, required = request.get("properties", {}), request.get("required", [])
    has_body = operation.method in ("POST", "PATCH")
    in_url = [name for name in members if not has_body or name in (*in_path, "replace")]
    entry: Json = {
        "operationId": re.sub(r"\W+", "_", f"{operation.method}{operation.path}")
        .strip("_")
        .lower(),
        "summary": operation.description.partition("\n")[0],
        "description": f"{operation.description}\n\nRoles: {', '.join(sorted(operation.roles))}.",
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in required,
                "schema": without_null(members[name]),
            }
            for name in in_url
        ],
        "responses": _responses(operation, schemas),
    }
    if has_body:
        body = request | {
            "properties": {name: schema for name, schema in members.items() if name not in in_url},
            "required": [name for name in required if name not in in_url],
        }
        entry["requestBody"] = {"content": {JSON: {"schema": body}}}
    return entry


def _shapes(operation: Operation[Any]) -> list[Any]:
    """The types that its JSON reply may have. msgspec takes no union of several."""
    shapes = [] if operation.reply in (None, Markdown) else alternatives(operation.reply)
    return [*shapes, Slice] if issubclass(operation.request, ObjectRead) else shapes


def _responses(operation: Operation[Any], schemas: dict[Any, Json]) -> Json:
    shapes = [schemas[shape] for shape in _shapes(operation)]
    content = {JSON: {"schema": {"anyOf": shapes} if shapes[1:] else shapes[0]}} if shapes else {}
    if operation.reply is Markdown:
        content["text/markdown"] = {"schema": {"type": "string"}}
    if operation.also_text:
        content[operation.also_text.media_type] = {"schema": {"type": "string"}}
    success = {"description": "Success", **({"content": content} if content else {})}
    statuses = (200, 201) if callable(operation.status) else (operation.status,)
    refusal = {"description": "A refusal", "content": {JSON: {"schema": schemas[ErrorReply]}}}
    return {**{str(status): success for status in statuses}, "default": refusal}


def _public(summary: str) -> Json:
    success = {"description": "Success", "content": {JSON: {"schema": {"type": "object"}}}}
    return {"summary": summary, "security": [], "responses": {"200": success}}


def _cuttable(components: Json) -> Iterator[str]:
    """The objects that may carry `clipped`, and those inside them."""
    pending = [name for name, part in components.items() if "clipped" in part.get("properties", ())]
    for name in pending:
        yield name
        inner = re.findall(r"#/components/schemas/([\w-]+)", str(components[name]))
        pending.extend(set(inner) - set(pending))


def _allow_cuts(schema: Json) -> None:
    """A cut array or object keeps only its first members."""
    for name, member in schema.get("properties", {}).items():
        options = member.get("anyOf", [member])
        is_container = any("$ref" in o or o.get("type") in ("array", "object") for o in options)
        if is_container and name != "clipped":
            schema["properties"][name] = {"anyOf": [*options, {"type": ["array", "object"]}]}
