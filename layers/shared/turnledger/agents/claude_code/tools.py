"""Claude Code's tools as kinds of act."""

import re
from collections.abc import Iterator

from turnledger.agents.acts import Act, Output, Tool, Toolset
from turnledger.agents.arguments import (
    command_line,
    naming,
    polling,
    questions_in,
    reading,
    replacing,
    starting,
    writing,
)
from turnledger.base.jsontext import Json, text_at

# The notes that Claude Code adds lie within this many characters of an output's start or end.
_EDGE = 400
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,9})\r?(?:\n|\Z)")
_POLLED_EXIT_CODE = re.compile(r"<exit_code>(-?\d{1,9})</exit_code>")
_JOB_STARTED = re.compile(r"Command .{0,80}background.{0,30}ID: (\w+)")
_TAG = re.compile(r"\[rerun: (\w+)\]\s*")
_REFUSED = re.compile(
    r"<tool_use_error>|The user doesn't want|\[Request interrupted|User rejected"
    r"|.*(?:Permission (?:to use|for this)|requires? approval|requested permissions)"
    r"|(?i:.*(?:hook (?:error|blocked)|blocked by|was blocked|rejected by (?:the )?user))"
)
_STOPPED = re.compile(r"^(?:\[Request interrupted|<error>Command was aborted)", re.MULTILINE)
_ENDED_JOB = re.compile(r"(\w+)</task-id>.*?exit code (\d{1,9})", re.DOTALL)
_BASH_TAG = re.compile(r"</?bash-(?:input|stdout|stderr)>")
_REASON_LEAD = re.compile(r"(?:the user said|reason for the rejection):\s+")
_APPROVED = re.compile(r"(?:the )?user (?:has )?approved", re.IGNORECASE)
_ANSWER_END = re.compile(r'"(?:, "|\. You can now| selected preview:| user notes:|\.?\Z)')


def _run(arguments: Json) -> Act:
    command = command_line(arguments.get("command"))
    tag = "" if command else text_at(arguments, "rerun")
    return Act(command=command, stays=True, repeats=tag, subject=tag and f"rerun {tag}")


def _output(text: str, failed: bool) -> Output:
    if failed and text.startswith("<tool_use_error>"):
        text = text.removeprefix("<tool_use_error>").replace("</tool_use_error>", "")
        return Output(text, refused=True)
    return Output(text, refused=failed and bool(_REFUSED.match(text[:_EDGE])))


def _write_output(text: str, failed: bool) -> Output:
    return Output(text, created=True) if text.startswith("File created") else _output(text, failed)


def _run_output(text: str, failed: bool) -> Output:
    output = _output(text, failed)
    if failed and (status := _EXIT_CODE.match(text)):
        output.exit_code, output.text = int(status[1]), text[status.end() :]
    elif job := _JOB_STARTED.match(text):
        output.job = job[1]
    start = output.text.rfind("[rerun: ", -_EDGE)
    if start >= 0 and (tag := _TAG.fullmatch(output.text, start)):
        output.tag, output.text = tag[1], output.text[:start].removesuffix("\n")
    output.went_back = "Shell cwd was reset" in text[-_EDGE:]
    output.stopped = failed and bool(_STOPPED.search(text))
    return output


def _poll_output(text: str, failed: bool) -> Output:
    output = _output(text, failed)
    if status := _POLLED_EXIT_CODE.search(text[:_EDGE]):
        output.exit_code = int(status[1])
    output.stopped = text.startswith("<retrieval_status>timeout<")
    return output


def _job_of_file(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return name.removesuffix(".output") if name.endswith(".output") else ""


def _without_line_numbers(listing: str) -> str:
    return "\n".join(line.lstrip(" ").lstrip("0123456789")[1:] for line in listing.split("\n"))


def _ended_jobs(text: str) -> Iterator[tuple[str, int]]:
    for notice in text.split("<task-id>")[1:]:
        if ended := _ENDED_JOB.match(notice):
            yield ended[1], int(ended[2])


def _answer(question: str, output: str) -> str:
    rest = output.partition(f'"{question}"="')[2].rstrip()
    return rest[: end.start()] if (end := _ANSWER_END.search(rest)) else ""


def _reason_given(output: str) -> str:
    lead = output.startswith("The user doesn't want") and _REASON_LEAD.search(output)
    return output[lead.end() :] if lead else ""


def _shell_by_hand(text: str) -> tuple[str, str]:
    """The command and its output are separate events."""
    if text.startswith("<bash-input>"):
        return _BASH_TAG.sub("", text), ""
    return "", _BASH_TAG.sub("\n", text) if text.startswith("<bash-stdout>") else ""


def _approved_plan(output: str) -> str | None:
    if not _APPROVED.match(output.lstrip()):
        return None
    return output.partition("\n## Approved Plan")[2].partition("\n")[2]


_PATH = ("file_path", "notebook_path", "path")
_EDIT = replacing(*_PATH, old="old_string", new=("new_string", "new_source"))
_POLL = polling("task_id", "bash_id")
_SUBJECT = naming("pattern", "query", "url", "path", "description", "skill", "subject", "prompt")
_HARMLESS = (
    "Glob Grep LS LSP WebFetch WebSearch ToolSearch Skill SlashCommand TodoRead TodoWrite "
    "TaskCreate TaskGet TaskList TaskUpdate TaskStop KillBash KillShell EnterPlanMode "
    "EnterWorktree ExitWorktree TeamCreate TeamDelete CronCreate CronDelete CronList "
    "advisor web_search web_fetch ScheduleWakeup "
    "PushNotification StructuredOutput ListMcpResourcesTool ReadMcpResourceTool"
)

TOOLS = Toolset(
    {
        **dict.fromkeys(("Bash", "PowerShell"), Tool("run", _run, _run_output)),
        **dict.fromkeys(("BashOutput", "TaskOutput"), Tool("poll", _POLL, _poll_output)),
        **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit"), Tool("edit", _EDIT, _output)),
        "Write": Tool("edit", writing(*_PATH), _write_output),
        **dict.fromkeys(("Read", "NotebookRead"), Tool("read", reading(*_PATH), _output)),
        **dict.fromkeys(("Task", "Agent", "Workflow"), Tool("spawn", starting(_SUBJECT), _output)),
        "SendMessage": Tool("spawn", _SUBJECT, _output),
        "AskUserQuestion": Tool("ask", questions_in, _output),
        "ExitPlanMode": Tool("plan", lambda given: Act(plan=text_at(given, "plan")), _output),
        **dict.fromkeys(_HARMLESS.split(), Tool("other", _SUBJECT, _output)),
    },
    job_of_file=_job_of_file,
    file_text=_without_line_numbers,
    ended_jobs=_ended_jobs,
    answer=_answer,
    shell_by_hand=_shell_by_hand,
    reason_given=_reason_given,
    approved_plan=_approved_plan,
)
