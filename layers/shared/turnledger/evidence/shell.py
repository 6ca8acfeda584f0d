"""A command line as the simple commands that it runs, in order."""

import re
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from turnledger.evidence.wrappers import inner_script, unwrap

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_COMMAND = 100_000
_MAX_NESTED_SHELLS = 3
_JOINTS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
_NOT_RUN = {"function_definition", "comment", "test_command", "file_redirect", "heredoc_body"}
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])')


class Step(Struct):
    """One simple command, without its wrappers. `joint` is the operator that follows it."""

    words: list[str]
    stdin: str = ""
    joint: str = ";"
    line: str = ""
    """The words as tables match them: one space between words, and none inside one."""
    sure: bool = False
    """It succeeded if the whole command line did."""
    gated: bool = False
    """Whether it ran depends on an earlier step that does real work."""
    last: bool = False

    @property
    def program(self) -> str:
        return self.words[0]


def parse(command: str) -> list[Step]:
    steps = _steps(command[:MAX_COMMAND], _MAX_NESTED_SHELLS)
    for step in steps:
        step.line = " ".join("_".join(word[:200].split()) or "''" for word in step.words)
    _mark_gated(steps)
    if steps and len(command) <= MAX_COMMAND:
        _mark_sure(steps)
    return steps


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _steps(script: str, nesting_left: int) -> list[Step]:
    steps: list[Step] = []
    for step in _simple_commands(script):
        step.words = unwrap(step.words)
        nested = inner_script(step.words, step.stdin) if nesting_left else ""
        if nested and (inner := _steps(nested, nesting_left - 1)):
            inner[-1].joint = step.joint
            steps += inner
        else:
            steps.append(step)
    return steps


def _simple_commands(script: str) -> list[Step]:
    """Only the order of commands and operators is used: the grammar misnests redirected lists."""
    from tree_sitter import Parser

    steps: list[Step] = []
    pending = [Parser(_bash()).parse(script.encode(errors="replace")).root_node]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind == "command":
            steps.append(Step(_words(node)))
        elif kind in ("declaration_command", "test_command"):
            steps.append(Step(["export" if kind == "declaration_command" else "test"]))
        elif kind in _JOINTS and steps:
            steps[-1].joint = _JOINTS[kind]
        elif kind not in _NOT_RUN:
            if kind == "heredoc_redirect" and steps:
                steps[-1].stdin = _heredoc(node)
            pending += reversed(node.children)
    return steps


def _words(command: "Node") -> list[str]:
    nodes = command.children_by_field_name("name") + command.children_by_field_name("argument")
    return [_value(node) for node in nodes] or [":"]


def _value(node: "Node") -> str:
    """A word without its quotes. Expansions stay as written, but for `$(cat <<EOF ...)`."""
    match node.type:
        case "command_name" | "concatenation":
            return "".join(map(_value, node.children))
        case "word":
            text = _source(node)
            return _ESCAPED.sub(r"\1", text) if "\\" in text else text
        case "raw_string":
            return _source(node)[1:-1]
        case "ansi_c_string":
            return _source(node)[2:-1].replace("\\n", "\n").replace("\\'", "'")
        case "string":
            return _substituted_heredoc(node) or _ESCAPED_IN_QUOTES.sub(r"\1", _source(node)[1:-1])
    return _source(node)


def _substituted_heredoc(node: "Node") -> str:
    for kind in ("command_substitution", "redirected_statement", "heredoc_redirect"):
        child = next((child for child in node.children if child.type == kind), None)
        if child is None:
            return ""
        node = child
    return _heredoc(node)


def _heredoc(redirect: "Node") -> str:
    return "".join(_source(child) for child in redirect.children if child.type == "heredoc_body")


def _source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


_SET_UP = {"cd", "pushd", "export", "set", "unset", "source", ".", "echo", "pwd", "mkdir", "sleep"}


def _mark_gated(steps: list[Step]) -> None:
    gated = False
    for step in steps:
        step.gated = gated
        if step.joint in (";", "&"):
            gated = False
        elif step.joint == "||" or (step.joint == "&&" and step.program not in _SET_UP):
            gated = True


def _mark_sure(steps: list[Step]) -> None:
    pipefail = any(step.program == "set" and "pipefail" in step.words for step in steps)
    counts = steps[-1].last = steps[-1].joint != "&"
    for index in reversed(range(len(steps))):
        step = steps[index]
        if index < len(steps) - 1 and step.joint not in ("&&", "|"):
            counts = False
        is_fallback = index > 0 and steps[index - 1].joint == "||"
        step.sure = counts and not is_fallback and (pipefail or step.joint != "|")
