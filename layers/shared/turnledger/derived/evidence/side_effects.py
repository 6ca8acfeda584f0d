"""Commands that change more than the project's files, and those that try the work by hand."""

from turnledger.derived.evidence.paths import TEMPORARY, is_by_product
from turnledger.derived.evidence.patterns import Commands, Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import PASSIVE, Step
from turnledger.derived.evidence.shipping.deploys import DEPLOYS
from turnledger.derived.evidence.testing.checks import CHECKS
from turnledger.derived.evidence.testing.runners import (
    RUN_TASK,
    RUNS_NOTHING,
    RUNS_TESTS,
    TASK_RUNNERS,
)

_WRITES_SQL = (
    r"(?i:\S*(?:insert_into|delete_from|update_\S+_set|(?:alter|create|drop)_\w|truncate)\S*)"
)
_WRITING_METHOD = "(?i:(?:-X)?(?:post|put|patch|delete))"
_MANAGERS = "brew|apt|apt-get|dnf|yum|apk|winget|choco|scoop|pipx|pip|pip3|gem|cargo|go|conda"
# The gravest kind first.
SIDE_EFFECTS = {
    "database": Commands(
        f"psql|mysql|sqlite3|clickhouse-client|clickhouse|duckdb ... {_WRITES_SQL}",
        r"prisma|drizzle-kit|supabase|alembic|flyway|goose db? migrate|push|upgrade|up|seed|reset",
        r"manage\.py|artisan|knex|diesel|sqlx migrate\S*",
        rf"{TASK_RUNNERS}|rails|mix|typeorm {RUN_TASK} (?:db:|ecto\.)\S+|migrate\S*|migration:r\S+",
        "createdb|pg_restore|mongorestore",
    ),
    "system": Commands(
        "systemctl|launchctl|sc start|stop|restart|enable|disable|load|unload|config",
        "defaults|reg write|add|delete",
        "git|npm config ... --global|-g ... [^-]\\S* [^-]\\S*",
        r"git config --local? \w+\.\S+ [^-]\S*",
        r"(?:Set|New|Remove|Disable|Enable|Stop)-(?:ItemProperty|Service|ScheduledTask|Net\w+|Mp\w+)",
        "ufw|iptables|netsh|setx|chown ... allow|deny|-A|set|-R",
    ),
    "process": Commands("kill|pkill|killall|taskkill|(?i:stop-process)", "fuser -k"),
    "history": Commands(
        "git commit ... --amend",
        "git rebase|revert|cherry-pick",
        r"git reset ... --soft|HEAD[~^]\S*|origin/\S+",
        "git stash",
        "git branch|tag -[dDmMf]|--delete",
        "git checkout ... -- \\S+",
        "git worktree|submodule|remote add|remove|set-url",
        "git merge --abort",
    ),
    "remote": Commands(
        "gh|glab pr|mr|issue comment|close|edit|review|ready|reopen",
        "gh|glab issue|repo|label|secret|variable create|set|edit|delete",
        "gh pr merge ... --admin",
        "gh workflow|run run|rerun|cancel",
        f"gh api ... {_WRITING_METHOD}|\\S*mutation\\S*|body=\\S*",
        "kubectl delete|scale|patch",
        "scp",
    ),
    "container": Commands("docker|podman|docker-compose compose? up|down|rm|stop|restart|kill"),
    "install": Commands(
        f"{_MANAGERS} install|uninstall|upgrade|get",
        "npm|pnpm|yarn|bun|uv|poetry|cargo|composer|bundle add|remove|uninstall|update|link",
        "npm|pnpm|yarn|bun install|i",
        "uv pip|tool install",
    ),
    "tracker": Commands("bd|jira issue? create|update|edit|close|reopen|delete|move|assign"),
}
_MCP_WRITES = Pattern(
    r"(?i)_(?:create|update|delete|save|send|post|add|remove|merge|apply|execute)(?:_|$)"
)
_MCP_TRIES = Pattern(r"(?i)browser|playwright|puppeteer|chrome|screenshot|simulator")
_LOOKS = (
    "ls|dir|cat|bat|head|tail|grep|egrep|rg|ag|find|fd|tree|wc|nl|stat|file|du|df|diff|cmp|comm",
    "sed|awk|cut|tr|sort|uniq|jq|yq|printf|column|paste|xxd|od|strings|base64|seq|rev|findstr",
    r"which|where|type|whoami|date|env|printenv|uname|ps|pgrep|lsof|test|\[+|true|false|read|wait",
    "basename|dirname|realpath|readlink|mktemp|exit|break|continue|popd|trap|shasum|sha256sum",
    "command|for|done|netstat|ss|man|col|less",
    "bd|jira issue? show|view|list|ready|search|prime",
    r"(?:Get|Select|Where|Format|Test|Measure|Sort|ForEach|Write)-\w+",
    "cargo|go list|env|doc",
    rf"{TASK_RUNNERS} {RUN_TASK} ls|list|view|info|why|tasks",
)
_ONLY_LOOKS = Commands(
    *_LOOKS,
    "git status|log|show|diff|grep|blame|describe|check-ignore|merge-base|cat-file|for-each-ref",
    r"git rev-\w+|ls-\w+|show-ref|symbolic-ref|reflog",
    r"git config|remote|branch|stash ... --get\S*|get-url|--list|list|--show-current",
    r"gh|glab \w+ view|list|status|diff",
    "gh api",
    r"git config \w+\.\S+ $",
)
_CHANGES_AS_IT_LOOKS = Pattern(r"^sed (?:\S+ )*-i|^find .* -(?:delete|exec|ok)")
_TRIES_NOTHING = Commands(
    *_LOOKS,
    "cp|mv|rm|rmdir|touch|chmod|ln|tar|unzip|zip|rsync|patch|apply_patch|tee|perl",
    "git|gh|glab|bd|jira|gofmt|goimports|prettier|black|isort|rustfmt",
    r"[A-Z][a-z]+-[A-Z]\w+",  # PowerShell's own.
    "ruff|cargo|go format|fmt|mod",
    rf"{TASK_RUNNERS} {RUN_TASK} (?:fmt|format)\S*",
)
_REHEARSAL = Pattern(r" (?:--help|--dry-run)(?: |$)|^kill -0 |^git stash (?:list|show)")
_SETTINGS = Pattern(
    r"(?:^|/)\.env(?:\.(?:local|prod\w*|dev\w*|staging|test))?$|(?:^|/)\.git/(?:hooks/|config$)",
    r"^(?:~|/root|/(?:Users|home)/[^/]+)/\.\w|^/etc/",
)
_AGENTS_NOTES = Pattern(r"/\.\w+/(?:plans|projects|worktrees|tasks|teams|tmp)/|REDACTED")
_ASKS_ABOUT_ITSELF = Pattern(r"^\S+ (?:--version|-v|version)$| --help$")


def side_effects_of(run: Run) -> list[tuple[str, Step]]:
    """Each with its kind. In a temporary folder, git and `go get` do scratch work."""
    scratch = {step.position for step, folder in run.with_folders() if TEMPORARY.occurs_in(folder)}
    return [
        (kind, step)
        for kind, commands in SIDE_EFFECTS.items()
        for step in run.matching(commands)
        if not (
            _REHEARSAL.occurs_in(step.line)
            or (step.program in ("git", "go") and step.position in scratch)
            or ("stash" in step.words[:2] and "No local changes to save" in run.output)
        )
    ]


def is_setting(path: str) -> bool:
    """Secrets, git's hooks or the machine's configuration, of which a commit shows nothing."""
    return _SETTINGS.occurs_in(path) and not _AGENTS_NOTES.occurs_in(path)


def only_looks(step: Step) -> bool:
    """It prepares, narrates or looks something up, and changes nothing."""
    changes = (_CHANGES_AS_IT_LOOKS, SIDE_EFFECTS["remote"], SIDE_EFFECTS["system"])
    writes = any(not is_by_product(write.path) for write in step.writes)
    if writes or any(each.occurs_in(step.line) for each in changes):
        return False
    is_lookup = _ONLY_LOOKS.occurs_in(step.line) or _ASKS_ABOUT_ITSELF.occurs_in(step.line)
    return is_lookup or step.program in PASSIVE


def trial_in(run: Run) -> Step | None:
    """The last step that runs a program, a script or a request."""
    known = (_TRIES_NOTHING, CHECKS, DEPLOYS, *SIDE_EFFECTS.values())
    follows_build = bool(run.matching(CHECKS))  # Then even `--version` tries what was built.
    for step in reversed(run.steps):
        is_query = _ASKS_ABOUT_ITSELF.occurs_in(step.line) and not follows_build
        lists_tests = RUNS_TESTS.occurs_in(step.line) and RUNS_NOTHING.occurs_in(step.line)
        if step.program in PASSIVE or is_query or lists_tests:
            continue
        if not any(each.occurs_in(step.line) for each in known):
            # What a request's reply is piped into says less than the request.
            feeder = run.feeder(step)
            return feeder if feeder and feeder.program == "curl" else step
    return None


def is_trial(mcp_tool: str) -> bool:
    return _MCP_TRIES.occurs_in(mcp_tool)


def is_side_effect(mcp_tool: str) -> bool:
    return _MCP_WRITES.occurs_in(mcp_tool)
