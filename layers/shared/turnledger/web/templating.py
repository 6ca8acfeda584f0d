"""The template environment. Everything that a template prints is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from turnledger.web import addresses, assets, markup, wording

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters.update(wording.FILTERS, marked=markup.marked, with_code=markup.with_code)
_ENVIRONMENT.globals.update(
    wording.TABLES,
    asset=assets.address_of,
    turn_link=addresses.turn,
    turns_link=addresses.turns,
)


def render(template: str, **values: object) -> bytes:
    return _ENVIRONMENT.get_template(template).render(values).encode(errors="replace")
