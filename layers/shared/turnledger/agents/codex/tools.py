"""Codex's tools as kinds of act."""

import re

from turnledger.agents.acts import Act, Output, Tool, Toolset
from turnledger.agents.arguments import (
    command_line,
    naming,
    patching,
    polling,
    questions_in,
    reading,
    starting,
)
from turnledger.base.jsontext import Json, strings_in, text_at

_HEADER_STARTS = ("Command: ", "Chunk ID: ", "Wall time: ", "Exit code: ", "Process ")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})\r?$", re.MULTILINE)
_JOB_STARTED = re.compile(r"^Process running with session ID (\d+)\r?$", re.MULTILINE)
_WAIT_TIMED_OUT = re.compile(r'"timed_out": ?true')
_END_CHARS = 40
# How Codex reports a call that it could not carry out at all.
_REFUSED = re.compile(
    r"(?:apply_patch verification|collab spawn|exec_command|write_stdin) failed|aborted by user"
    r"|failed to parse function arguments|(?:patch|exec command) rejected|unsupported call"
)


def read_output(text: str, _failed: bool = False) -> Output:
    """What follows the header is the command's own output, which may quote anything."""
    header, marker, body = text.partition("\nOutput:")
    if not header.startswith(_HEADER_STARTS):
        return Output(text, refused=bool(_REFUSED.match(text)))
    output = Output(body.removeprefix("\r").removeprefix("\n") if marker else text)
    # The header may start with the command, so its last status is the true one.
    if codes := _EXIT_CODE.findall(header):
        output.exit_code = int(codes[-1])
    elif job := _JOB_STARTED.search(header):
        output.job = job[1]
    return output


def _run(arguments: Json) -> Act:
    command = command_line(arguments.get("cmd") or arguments.get("command"))
    return Act(command=command, folder=text_at(arguments, "workdir", "working_directory"))


_SUBJECT = naming("query", "pattern", "url", "task_name", "message")


def _addressing(arguments: Json) -> Act:
    named = strings_in([arguments.get(key) for key in ("target", "targets", "id", "ids")])
    return Act(subject=_SUBJECT(arguments).subject, job=next(iter(named), ""))


def _wait_output(text: str, _failed: bool) -> Output:
    return Output(text, stopped=bool(_WAIT_TIMED_OUT.search(text[-_END_CHARS:])))


_SHELLS = "exec_command shell shell_command local_shell container.exec"
_DELEGATING = "send_input send_message followup_task resume_agent"
# In code mode, the calls that a script makes are events of their own.
_WRAPPERS = ("exec", "wait")
_HARMLESS = (
    "update_plan web_search tool_search image_generation list_dir grep_files close_agent "
    "list_agents get_goal create_goal update_goal request_permissions list_mcp_resources "
    "list_mcp_resource_templates read_mcp_resource"
)

TOOLS = Toolset(
    {
        **dict.fromkeys(_SHELLS.split(), Tool("run", _run, read_output)),
        "write_stdin": Tool("poll", polling("session_id"), read_output),
        "apply_patch": Tool("edit", patching("patch", "input"), read_output),
        **dict.fromkeys(("view_image", "read_file"), Tool("read", reading("path", "file_path"))),
        "spawn_agent": Tool("spawn", starting(_SUBJECT)),
        **dict.fromkeys(_DELEGATING.split(), Tool("spawn", _addressing)),
        "wait_agent": Tool("spawn", _addressing, _wait_output),
        "request_user_input": Tool("ask", questions_in),
        **dict.fromkeys((*_HARMLESS.split(), *_WRAPPERS), Tool("other", _SUBJECT)),
    },
    wrappers=_WRAPPERS,
)
