"""Deploys and releases."""

from turnledger.derived.evidence.patterns import Commands, Pattern
from turnledger.derived.evidence.shell.runs import Run
from turnledger.derived.evidence.shell.steps import Step
from turnledger.derived.evidence.testing.runners import (
    INTERPRETERS,
    RUN_TASK,
    RUNS_TESTS,
    TASK_RUNNERS,
)
from turnledger.derived.evidence.testing.verdicts import FAILED
from turnledger.record.evidence import Deploy, Result

# These print their line for each stack or resource, or at the end of a failure too.
_ANNOUNCE_EACH_PART = {"cdk", "kubectl", "pulumi", "vercel", "fly", "script"}


class Tool:
    """`success` is the line by which a tool says that it has deployed something."""

    def __init__(self, target: str, commands: str | list[str], success: str) -> None:
        self.target = target
        self.rows = [commands] if isinstance(commands, str) else commands
        self.commands = Commands(*self.rows)
        self.success = Pattern(success)
        self.is_final = target not in _ANNOUNCE_EACH_PART


_VERB = "(?:deploy|release|publish)"
_SCRIPT = rf"(?:[\w.-]*[_-])?{_VERB}(?:[_-][\w.-]*)?\.(?:sh|py|js|mjs|ts|ps1|rb)"
_VIA = "npm|pnpm|yarn|bun? exec|run|x?"

TOOLS = (
    Tool(
        "sam",
        "sam deploy|sync",
        r"Successfully created/updated stack|No changes to deploy|Sync completed",
    ),
    Tool("cdk", f"{_VIA} cdk|aws-cdk deploy", r"^ *✅ +\S"),
    Tool("terraform", "terraform|tofu|terragrunt run-all? apply", r"Apply complete!"),
    Tool("pulumi", "pulumi up|update", r"^Duration: "),
    Tool(
        "kubectl",
        [
            "kubectl apply|replace",
            "kubectl create -f|-k",
            "kubectl rollout restart|undo",
            "kubectl set image",
        ],
        r"^\S+/\S+ (?:created|configured|unchanged|replaced|restarted|"
        r"image updated|rolled back|serverside-applied)$",
    ),
    Tool(
        "helm", "helm install|upgrade|rollback|push", r"^STATUS: deployed|Happy Helming|^Pushed: "
    ),
    Tool(
        "serverless",
        f"{_VIA} serverless|sls deploy",
        r"Service deployed to stack|Function code deployed|Stack update finished",
    ),
    Tool(
        "vercel",
        [f"{_VIA} vercel deploy|promote|redeploy", f"{_VIA} vercel $"],
        r"(?:Production|Preview|Aliased): +https://|^https://\S+\.vercel\.app$",
    ),
    Tool(
        "netlify",
        f"{_VIA} netlify|netlify-cli|ntl deploy",
        r"(?i)Deploy (?:is live|complete)|Website (?:draft )?URL",
    ),
    Tool(
        "fly",
        "fly|flyctl deploy",
        r"Visit your newly deployed app|deployed successfully|is now in a good state",
    ),
    Tool(
        "wrangler",
        f"{_VIA} wrangler pages|versions? deploy|publish",
        r"^(?:Deployed|Published) \S|Deployment complete|Current (?:Version|Deployment) ID",
    ),
    Tool(
        "gcloud",
        ["gcloud alpha|beta? run|app|functions jobs? deploy", "gcloud run services replace"],
        r"has been (?:successfully )?deployed|^Deployed service|^(?:state|status): ACTIVE",
    ),
    Tool("firebase", "firebase|firebase-tools deploy", r"Deploy complete!"),
    Tool(
        "cloudformation",
        "aws cloudformation deploy",
        r"Successfully created/updated stack|No changes to deploy",
    ),
    Tool("lambda", "aws lambda update-function-code", r'"CodeSha256"'),
    Tool("azure", ["az webapp|containerapp deploy|up", "azd deploy|up"], r"^SUCCESS: Your"),
    Tool("supabase", "supabase functions deploy", r"Deployed Functions?"),
    Tool("railway", "railway up", r"Deploy complete"),
    Tool("heroku", "git push heroku", r"deployed to Heroku"),
    Tool("sst", f"{_VIA} sst deploy", r"^[✓✔] +(?:Complete|Deployed)"),
    Tool("kamal", "kamal deploy", r"Finished all in"),
    Tool(
        "docker",
        ["docker|podman image|compose? push", "docker buildx? build ... --push"],
        r"digest: sha256:|pushing manifest .* done|Writing manifest",
    ),
    Tool(
        "npm",
        ["npm|pnpm|yarn|bun|lerna npm? publish", f"{_VIA} changeset publish"],
        r"^ ?\+ \S+@\d|success Published|published successfully|"
        r"Successfully published|Package archive published",
    ),
    Tool("pypi", ["twine upload", "uv|poetry|hatch|flit|pdm|maturin publish"], r"^View at:"),
    Tool("cargo", "cargo publish", r"^ *(?:Published|Uploaded) \S+ v\d"),
    Tool("rubygems", "gem push", r"Successfully registered gem"),
    Tool("nuget", "dotnet? nuget push", r"Your package was pushed"),
    Tool("hex", r"mix hex\.publish", r"Package published to"),
    Tool("jsr", "deno|jsr publish", r"Successfully published"),
    Tool(
        "maven",
        ["mvn|mvnw ... deploy|release:perform", r"gradle|gradlew ... \S*:publish|publish"],
        r"BUILD SUCCESS",
    ),
    Tool(
        "github-release",
        ["gh release create", "goreleaser release"],
        r"^https://\S+/releases/tag/|release succeeded",
    ),
    Tool(
        "script",
        [
            rf"{TASK_RUNNERS} {RUN_TASK} (?:\w+:)?{_VERB}(?:[:_-]\S*)?",
            rf"{INTERPRETERS} run? (?:\S*/)?(?:{_SCRIPT}|deploy)",
            f"{_SCRIPT}|deploy|semantic-release|release-it",
            r"cap \w+? deploy",
            r"ansible-playbook ... \S*deploy\S*\.ya?ml",
        ],
        r"(?i)\b(?:deploy(?:ment)?|release) (?:complete|succe)|"
        r"(?:deployed|published|released) successfully|"
        r"successfully (?:deployed|published|released)",
    ),
)
DEPLOYS = Commands(*(row for tool in TOOLS for row in tool.rows))

_REHEARSAL = Pattern(
    r" (?:(?i:--?dry-?run(?:=(?:client|server|true))?)|--?help|-h)(?: |$)| --version$",
    r" (?:--preview(?:-only)?|--snapshot|--no-execute-changeset|--skip[-=]publish)(?: |$)",
    r" (?:--no-execute|--build-only|--noDeploy|--what-if|--check|deploy list)(?: |$)",
    r" -destroy(?: |$)|^(?:make|just|cargo|bash|sh)(?: \S+)? -n\b",
    r"^vercel .*\b(?:ls|list|logs|inspect|env|build|pull|link|dev|whoami|-v)(?: |$)|^vercel -v$",
)
# A script's name may show that it only prepares. In a tool's arguments, a file may be so named.
_PREPARES = Pattern(
    rf"(?i){_VERB}\S*[:_-](?:dry|check|plan|notes|diff|status|logs?|test|local|prep)",
    rf"(?:check|test|verify|validate|build|prepare)[:_-]{_VERB}",
    rf"{_VERB}\S* (?:plan|status|check|diff|logs|help|--plan)$",
)
# Seen in a script's command or output, these show a rehearsal, or a "release" that is a build.
_REHEARSED = Pattern(
    r"(?i)\(dry[- ]run\)|^\W*dry[- ]run\b|^[$>] .*--dry-run|DRY_?RUN=(?:1|true)",
    r"\A.*\n(?:cargo build .*--release|cmake )",
)
# The script refused its arguments, and so did nothing.
_USAGE_FIRST = Pattern(r"(?i)\A(?:.*\n){0,3}[ \t]*usage: ")
_GAVE_UP_LINE = (
    r"(?i:\b(?:deploy(?:ment)?|upgrade|installation|release|publish) failed)|"
    r"failed to deploy|ROLLBACK_COMPLETE|Apply cancelled"
)
_TROUBLE = Pattern(
    r"^[│\s]*(?:[✘✖❌\x{203A}] *)?(?:Error|ERROR|error|fatal)(?::| from server)",
    r"\[ERROR\]|^\s*[✘✖❌]",
    r"^npm (?:ERR!|error)|ERR_PNPM|^ERROR +\w|^denied: |^unauthorized: |^HTTP [45]\d\d",
    r"(?i:\b(?:update|build) failed)|BUILD FAILURE|command not found|\*\*\* \[.*Error",
    r"exited with code [1-9]|^HTTPError: |^Unable to connect to the server|^Pushing .* failed",
    r"^The connection to the server .* was refused|^Repushing of gem versions is not allowed",
    r"^An (?:error occurred \(|image does not exist locally)|^no basic auth credentials",
    _GAVE_UP_LINE,
)
_GAVE_UP = Pattern(_GAVE_UP_LINE)


def find_deploys(runs: list[Run]) -> list[Deploy]:
    deploys = []
    for run in runs:
        steps = [step for step in run.matching(DEPLOYS) if not _REHEARSAL.occurs_in(step.line)]
        if not steps:
            continue
        by_tool = {next(t for t in TOOLS if t.commands.occurs_in(s.line)): s for s in steps}
        deploys += [
            Deploy(run.event, tool.target, _result(run, step, tool), run.proof(tool.success))
            for tool, step in by_tool.items()
            if not (tool.target == "script" and _only_prepared(run, step))
            and not _stopped_by_tests(run, step)
        ]
    return deploys


def _only_prepared(run: Run, step: Step) -> bool:
    may_have_refused = len(run.matching(DEPLOYS)) == 1 and not run.succeeded(step)
    return (
        _PREPARES.occurs_in(step.line)
        or _REHEARSED.occurs_in(f"{run.command}\n{run.output}")
        or (may_have_refused and _USAGE_FIRST.occurs_in(run.output))
    )


def _stopped_by_tests(run: Run, step: Step) -> bool:
    """As in `npm test && npm publish`, when the tests fail."""
    if not step.gated or run.succeeded(step):
        return False
    tests = run.matching(RUNS_TESTS)
    return bool(tests) and run.depends(step, on=tests[-1]) and FAILED.occurs_in(run.output)


def _result(run: Run, step: Step, tool: Tool) -> Result:
    if run.succeeded(step) and not _GAVE_UP.occurs_in(run.output):
        return "succeeded"
    announcers = TOOLS if tool.target == "script" else (tool,)
    announced = any(announcer.success.occurs_in(run.output) for announcer in announcers)
    troubled = _TROUBLE.occurs_in(run.output)
    if run.succeeded(step):
        return "succeeded" if announced else "failed"
    if (run.ok is False and step.last and not run.was_cut_short) or run.ended_badly(step):
        return "failed"
    # When an `&&` chain fails after this step's success, the trouble is a later step's.
    if announced and (not troubled or (step.joint == "&&" and tool.is_final)):
        return "succeeded" if run.ok is not None or tool.is_final else "unknown"
    return "failed" if troubled else "unknown"
