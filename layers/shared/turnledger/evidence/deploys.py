"""Deploys and releases."""

from typing import Literal

from turnledger.evidence.model import Deploy
from turnledger.evidence.patterns import Commands, Pattern
from turnledger.evidence.runners import INTERPRETERS, RUN_TASK, TASK_RUNNERS
from turnledger.evidence.runs import Run
from turnledger.evidence.shell import Step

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
        ["kubectl apply|replace", "kubectl rollout restart|undo", "kubectl set image"],
        r"^\S+/\S+ (?:created|configured|unchanged|replaced|restarted|"
        r"image updated|rolled back|serverside-applied)$",
    ),
    Tool("helm", "helm install|upgrade|rollback", r"^STATUS: deployed|Happy Helming"),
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
        "gcloud alpha|beta? run|app|functions jobs? deploy",
        r"has been (?:successfully )?deployed|^Deployed service|^(?:state|status): ACTIVE",
    ),
    Tool("firebase", "firebase|firebase-tools deploy", r"Deploy complete!"),
    Tool(
        "cloudformation",
        "aws cloudformation deploy",
        r"Successfully created/updated stack|No changes to deploy",
    ),
    Tool("lambda", "aws lambda update-function-code", r'"CodeSha256"'),
    Tool("supabase", "supabase functions deploy", r"Deployed Functions?"),
    Tool("railway", "railway up", r"Deploy complete"),
    Tool("heroku", "git push heroku", r"deployed to Heroku"),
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
    Tool("maven", ["mvn|mvnw ... deploy", "gradle|gradlew ... publish"], r"BUILD SUCCESS"),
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
        ],
        r"(?i)\b(?:deploy(?:ment)?|release) (?:complete|succe)|"
        r"(?:deployed|published|released) successfully|"
        r"successfully (?:deployed|published|released)",
    ),
)
DEPLOYS = Commands(*(row for tool in TOOLS for row in tool.rows))

_REHEARSAL = Pattern(
    r"(?i) (?:--?dry-?run(?:=(?:client|server|true))?|--help|-h|--version)(?: |$)",
    r" (?:--preview(?:-only)?|--snapshot|--no-execute-changeset|--skip[-=]publish)(?: |$)",
    r" -destroy(?: |$)|^(?:make|just|cargo|bash|sh)(?: \S+)? -n\b",
    r"(?i)(?:deploy|release|publish)\S*[:_-](?:dry|check|plan|notes|diff|status|logs?|test|local|prep)",
    r"(?:check|test|verify|validate|build|prepare)[:_-](?:deploy|release|publish)",
    r"^vercel .*\b(?:ls|list|logs|inspect|env|build|pull|link|dev|whoami|-v)(?: |$)|^vercel -v$",
)
# Seen in a script's command or output, these show a rehearsal, or a "release" that is a build.
_REHEARSED = Pattern(
    r"(?i)\(dry[- ]run\)|^\W*dry[- ]run\b|^[$>] .*--dry-run|DRY_?RUN=(?:1|true)",
    r"\A.*\n(?:cargo build .*--release|cmake )",
)
_TROUBLE = Pattern(
    r"^[│\s]*(?:[✘✖❌\x{203A}] *)?(?:Error|ERROR|error|fatal)(?::| from server)",
    r"\[ERROR\]|^\s*[✘✖❌]",
    r"^npm (?:ERR!|error)|ERR_PNPM|^ERROR +\w|^denied: |^unauthorized: |^HTTP [45]\d\d",
    r"(?i:\b(?:deploy(?:ment)?|upgrade|installation|update|release|publish|build) failed)",
    r"ROLLBACK_COMPLETE|command not found|\*\*\* \[.*Error|exited with code [1-9]|Apply cancelled",
)


def find_deploys(runs: list[Run]) -> list[Deploy]:
    deploys = []
    for run in runs:
        steps = [step for step in run.matching(DEPLOYS) if not _REHEARSAL.occurs_in(step.line)]
        if not steps:
            continue
        by_tool = {next(t for t in TOOLS if t.commands.occurs_in(s.line)): s for s in steps}
        deploys += [
            Deploy(run.event, tool.target, _result(run, step, tool))
            for tool, step in by_tool.items()
            if tool.target != "script" or not _REHEARSED.occurs_in(f"{run.command}\n{run.output}")
        ]
    return deploys


def _result(run: Run, step: Step, tool: Tool) -> Literal["succeeded", "failed", "unknown"]:
    if run.succeeded(step):
        return "succeeded"
    announcers = TOOLS if tool.target == "script" else (tool,)
    announced = any(announcer.success.occurs_in(run.output) for announcer in announcers)
    troubled = _TROUBLE.occurs_in(run.output)
    if run.ok is False and step.last and not run.was_cut_short:
        return "failed"
    # When an `&&` chain fails after this step's success, the trouble is a later step's.
    if announced and (not troubled or (step.joint == "&&" and tool.is_final)):
        return "succeeded" if run.ok is not None or tool.is_final else "unknown"
    return "failed" if troubled else "unknown"
