"""The JSON Schemas of requests and replies."""

from collections.abc import Iterable
from typing import Any

from msgspec import Meta, json

from turnledger.base.jsontext import Json

OR_TEXT = Meta(extra_json_schema={"orText": True})
"""For an object whose rule also takes a string."""
UNLISTED = Meta(extra_json_schema={"unlisted": True})
"""For a member that is taken, but not offered."""

_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer"}


def schemas_of(kinds: Iterable[Any]) -> tuple[dict[Any, Json], dict[str, Json]]:
    """Each type's schema, and by name the components that those refer to."""
    kinds = list(dict.fromkeys(kinds))
    schemas, components = json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    for schema in (*schemas, *components.values()):
        _finish(schema)
    return dict(zip(kinds, schemas, strict=True)), components


def schema_of(request: type) -> tuple[Json, dict[str, Json]]:
    """The schema of its members, and the components that they refer to."""
    schemas, components = schemas_of([request])
    return components[name_in(schemas[request])], components


def name_in(reference: Json) -> str:
    name: str = reference["$ref"].rpartition("/")[2]
    return name


def without_null(schema: Json) -> Json:
    """An optional argument's schema, for where it is left out rather than null."""
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    rest = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
    return rest | (options[0] if len(options) == 1 else {"anyOf": options} if options else {})


def _finish(schema: Json) -> None:
    if schema.pop("orText", False):
        options = schema.get("anyOf") or [{"$ref": schema.pop("$ref")}]
        schema["anyOf"] = [{"type": "string"}, *options]
    if "pattern" in schema:
        schema["pattern"] = schema["pattern"].replace(r"\Z", "$")
    # Some models' APIs refuse a tool that has an enum with no type, or an array with no items.
    if values := schema.get("enum"):
        schema["type"] = _TYPE_NAMES[type(values[0])]
        if len(values) == 1:
            schema["const"] = schema.pop("enum")[0]
    if schema.get("type") == "array" and "prefixItems" not in schema:
        schema.setdefault("items", {})
    members = schema.get("properties", {})
    for name in [name for name, member in members.items() if "unlisted" in member]:
        del members[name]
    inner = [schema.get(key) for key in ("items", "additionalProperties")]
    for part in (*inner, *members.values(), *schema.get("anyOf", ())):
        if part:
            _finish(part)
