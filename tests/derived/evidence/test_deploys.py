import pytest

from tests.derived.evidence.turns import bash, evidence

# A target, its command, what it prints when it succeeds, and what it prints when it fails.
TOOLS = [
    (
        "sam",
        "sam deploy",
        "Successfully created/updated stack - shop",
        "Error: Failed to create changeset",
    ),
    ("cdk", "npx cdk deploy --all", " ✅  Shop", " ✅  Shop\n ❌  Tax failed: Error"),
    (
        "terraform",
        "terraform -chdir=infra apply plan.out",
        "Apply complete! Resources: 1 added",
        "│ Error: denied",
    ),
    ("pulumi", "pulumi up --yes", "Duration: 9s", "    error: update failed\nDuration: 9s"),
    (
        "kubectl",
        "kubectl -n shop apply -f k8s",
        "deployment.apps/web configured",
        "Error from server (Forbidden)",
    ),
    (
        "helm",
        "helm upgrade --install web .",
        "STATUS: deployed",
        "Error: UPGRADE FAILED: timed out",
    ),
    (
        "serverless",
        "sls deploy",
        "✔ Service deployed to stack shop (9s)",
        "✖ Stack shop failed to deploy",
    ),
    (
        "vercel",
        "npx vercel@latest --prod",
        "✅  Production: https://shop.vercel.app",
        "Production: https://a.vercel.app\nError: Command exited with 1",
    ),
    ("vercel", "vercel", "Preview: https://shop.vercel.app", "Error: No credentials"),
    ("netlify", "netlify deploy --prod", "✔ Deploy is live!", " \u203a   Error: Site not found"),
    (
        "fly",
        "flyctl deploy",
        "Visit your newly deployed app at https://shop.fly.dev/",
        "Error: failed to build",
    ),
    (
        "wrangler",
        "pnpm wrangler pages deploy dist",
        "✨ Deployment complete!",
        "✘ [ERROR] Not logged in",
    ),
    (
        "gcloud",
        "gcloud run deploy web",
        "Service [web] revision [web-1] has been deployed",
        "ERROR: (gcloud.run.deploy) denied",
    ),
    (
        "docker",
        "docker push shop/web",
        "latest: digest: sha256:ab size: 9",
        "denied: requested access",
    ),
    (
        "docker",
        "docker buildx build --push .",
        "#9 pushing manifest for shop 1.0s done",
        "ERROR: failed to solve",
    ),
    ("npm", "npm publish", "+ shop@1.0.0", "npm error code E403"),
    (
        "pypi",
        "python -m twine upload dist/*",
        "View at:\nhttps://example.com",
        "ERROR    HTTPError: 400",
    ),
    ("cargo", "cargo publish", "   Published shop v1.0.0", "error: crate exists"),
    (
        "rubygems",
        "gem push shop.gem",
        "Successfully registered gem: shop",
        "ERROR:  While executing gem",
    ),
    (
        "github-release",
        "gh release create v1",
        "https://github.com/a/b/releases/tag/v1",
        "HTTP 422: Validation Failed",
    ),
    ("script", "./scripts/deploy.sh prod", "Deployment complete", "Deploy failed"),
    (
        "script",
        "npm run deploy:prod",
        "Deployed web triggers (1 sec)",
        "npm error Lifecycle script",
    ),
]


def deploys(*calls):
    return [(deploy.target, deploy.result) for deploy in evidence(*calls).deploys]


@pytest.mark.parametrize(("target", "command", "success", "failure"), TOOLS)
def test_result_comes_from_the_output_or_the_exit_code(target, command, success, failure):
    piped = f"{command} 2>&1 | tail"
    found = deploys(
        bash(piped, success), bash(command), bash(piped, failure), bash(command, "", 1), bash(piped)
    )
    assert found == [(target, r) for r in ("succeeded", "succeeded", "failed", "failed", "unknown")]


@pytest.mark.parametrize(
    "command",
    [
        "terraform plan",
        "cdk diff",
        "cdk deploy --no-execute",
        "sls deploy list",
        "fly deploy --build-only",
        "terraform apply -help",
        "./deploy.sh status",
        "pulumi preview",
        "sam deploy --no-execute-changeset",
        "kubectl apply -f a --dry-run=client",
        "helm upgrade web . --dry-run",
        "npm publish --dry-run",
        "npm run release:dry",
        "DRY_RUN=1 ./deploy.sh",
        "vercel --version",
        "vercel --prod ls",
        "vercel env ls",
        "gh release view v1",
        "git commit -m 'run sam deploy'",
        "cat deploy.sh",
        "bash -n deploy.sh",
        "chmod +x deploy.sh",
        "cargo build --release",
        "python -m pytest tests/test_deploy.py",
        "python tests/test_deploy.py",
    ],
)
def test_rehearsal_or_mention_is_no_deploy(command):
    assert deploys(bash(command)) == []


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("gh release create v1 --notes-file release-notes.md", "github-release"),
        ("helm upgrade web chart --version 1.2.0", "helm"),
        ("kubectl apply -f deployment-test.yaml", "kubectl"),
        ("docker -H box push shop/web", "docker"),
        ("ssh box ./deploy.sh", "script"),
        ("bundle exec cap production deploy", "script"),
    ],
)
def test_arguments_do_not_make_a_deploy_a_rehearsal(command, target):
    assert deploys(bash(command)) == [(target, "succeeded")]


def test_deploy_that_failing_tests_stopped_never_ran():
    assert deploys(bash("npm test && npm publish", "Tests: 1 failed, 1 total", 1)) == []


def test_script_that_reports_a_failure_and_exits_with_0_failed():
    assert deploys(bash("./deploy.sh", "Deploy failed")) == [("script", "failed")]


def test_later_step_that_fails_does_not_fail_the_deploy():
    events = bash("npm publish && gh release create v1", "+ shop@1.0.0\nHTTP 422: exists", 1)
    assert deploys(events) == [("npm", "succeeded"), ("github-release", "failed")]


def test_script_that_refuses_its_arguments_deployed_nothing():
    assert deploys(bash("./release.sh soon", "Unknown level\n  Usage: release.sh LEVEL", 1)) == []
    late = "build\npack\nsign\nupload\nusage: scp FILE HOST"
    assert deploys(bash("./release.sh minor", late, 1)) == [("script", "failed")]
    disk = "Checking the disk\n  Usage: 41%\nUploaded"
    assert deploys(bash("./release.sh minor", disk)) == [("script", "succeeded")]
