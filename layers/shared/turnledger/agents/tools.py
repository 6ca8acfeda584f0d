"""Reading a turn's calls by the tool table of the agent that made them."""

from collections.abc import Iterator
from functools import cache, cached_property

from turnledger.agents.acts import Act, Kind, Output, Tool, Toolset
from turnledger.agents.arguments import (
    command_line,
    naming,
)
from turnledger.agents.registry import AGENTS
from turnledger.base.jsontext import Json, text_at

_SUBJECT = naming(
    *("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "path"),
    *("description", "skill", "subject", "prompt"),
)
# A runner of no known agent may borrow a tool's name and spell its arguments otherwise.
_SPELLINGS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
}
_ALIASES = {"bash": "Bash"}


class Tools:
    """A name means what the turn's own agent means by it, or else the first agent that has it."""

    def __init__(self, provider: str = "") -> None:
        self._provider = provider
        self._find = cache(self._look_up)

    @cached_property
    def _own(self) -> Toolset | None:
        return _toolset_of(self._provider) if self._provider in AGENTS else None

    def kind(self, name: str) -> Kind:
        return self._find(name)[1].kind

    def toolset(self, name: str) -> Toolset:
        return self._find(name)[0]

    def act(self, name: str, arguments: Json) -> Act:
        toolset, tool = self._find(name)
        if toolset is not self._own:
            arguments = arguments | {
                usual: arguments[key] for key, usual in _SPELLINGS.items() if key in arguments
            }
        act = tool.act(arguments)
        act.kind = tool.kind if act.kind == "unknown" else act.kind
        if act.kind == "run" and not act.command and not act.repeats:
            act.command = command_line(arguments.get("cmd")) or text_at(arguments, "input")
        return act

    def output(self, name: str, text: str, *, failed: bool) -> Output:
        return self._find(name)[1].output(text, failed)

    def _look_up(self, name: str) -> tuple[Toolset, Tool]:
        for toolset in self._toolsets():
            if tool := toolset.named.get(name) or toolset.named.get(_ALIASES.get(name, "")):
                return toolset, tool
            if toolset is self._own and toolset.is_mcp(name):
                break
        toolset = self._own or Toolset({})
        return toolset, Tool("mcp" if toolset.is_mcp(name) else "unknown", _SUBJECT)

    def _toolsets(self) -> Iterator[Toolset]:
        if self._own:
            yield self._own
        yield from map(_toolset_of, AGENTS)


def tools_of(turn: Json) -> Tools:
    """For a turn in either wire shape, or its stored envelope."""
    return Tools(text_at(turn, "provider"))


@cache
def _toolset_of(agent: str) -> Toolset:
    toolset: Toolset = AGENTS[agent].module("tools").TOOLS
    return toolset
