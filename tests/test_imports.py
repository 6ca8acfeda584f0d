"""What each way in must not import. Start-up is most of what people and agents wait for."""

import subprocess
import sys

import pytest

from tests.capture.hooks import dismiss_senders, eventually, fire, just_now
from tests.commands import printed
from tests.transcripts.samples import say, user, write
from turnledger.agents.tools import Tools
from turnledger.base import home
from turnledger.derived.evidence.examine import examine
from turnledger.record.evidence import Evidence

EVIDENCE = {"turnledger.derived.evidence.examine", "turnledger.derived.evidence.shell.runs"}
PRICING = {"genai_prices", "pydantic"}
POSTING = {"turnledger.features.ingest.commit", "turnledger.derived.reconcile", *PRICING}
OTHER_WAYS_IN = {"jinja2", "botocore", "httpx2", "aws_lambda_powertools"}
TOKENS = {"turnledger.features.access.tokens"}

# The process that asks the ledger turns to sending once the agent has its reply.
HOOK = """
import sys
from turnledger.capture import hook

def note(event, arguments):
    if event == "import" and arguments[0] == "turnledger.capture.sender":
        if "turnledger.features.flows.turn_context" in sys.modules:
            print(*sys.modules, file=open(sys.argv[-1], "w"), flush=True)

sys.addaudithook(note)
hook.main()
"""
COMMAND = "from turnledger.cli.entry import main; main()"


def imported_by(code, *arguments):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    command = [sys.executable, "-c", report + code, *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


@pytest.fixture
def transcript(tmp_path):
    records = [user(0, "Fix the total", uuid="t1", promptId="p1"), say(1, "Fixed.")]
    return write(tmp_path / "s1.jsonl", just_now(records))


def test_the_hook_itself_imports_no_library():
    libraries = {"click", "msgspec", "pydantic", "re2", "sqlite3", "dataclasses", "psutil"}
    assert imported_by("import turnledger.capture.hook") & libraries == set()


def test_a_prompt_waits_only_for_what_opens_a_turn(transcript, tmp_path):
    noted = tmp_path / "modules"
    try:
        fire("Stop", transcript)
        eventually(lambda: list(home.folder().glob("capture/*/sessions/*.json")))
        command = [sys.executable, "-c", HOOK, "hook", noted]
        fire("UserPromptSubmit", transcript, prompt_id="p2", prompt="Go", command=command)
        modules = set(eventually(lambda: noted.exists() and noted.read_text()).split())
    finally:
        dismiss_senders()
    assert "turnledger.features.turns.summary" in modules
    others = {"click", "turnledger.features.turns.lists", "turnledger.agents.claude_code.tools"}
    assert modules & (EVIDENCE | POSTING | OTHER_WAYS_IN | TOKENS | others) == set()


def test_an_empty_turn_has_no_evidence_and_so_need_not_be_examined():
    assert examine([], cwd="/src", answer="", tools=Tools("codex"), root="/src") == Evidence()


@pytest.mark.parametrize(
    ("command", "more"),
    [
        (["usage"], EVIDENCE | {"turnledger.base.redaction"}),
        (["search", "total"], EVIDENCE | {"turnledger.derived.rollup"}),
        (["turns"], set()),
        (["digest"], set()),
    ],
)
def test_a_reading_command_imports_neither_ingest_nor_the_page(transcript, command, more):
    printed("import", transcript)
    printed("search", "total")
    assert imported_by(COMMAND, *command) & (POSTING | OTHER_WAYS_IN | TOKENS | more) == set()


def test_an_import_that_finds_no_change_imports_no_feature(transcript):
    # A file that has only just been written is read again, which takes a few tries to pass.
    tries = (imported_by(COMMAND, "import", transcript) for _ in range(8))
    assert any("turnledger.base.contract.operation" not in modules for modules in tries)


@pytest.mark.parametrize(
    ("function", "more"),
    [
        ("ingest", {"turnledger.features.rebuild.walk", "turnledger.features.backup.loading"}),
        ("review", POSTING | {"turnledger.base.redaction"}),
        ("ledger", set()),
        ("search", POSTING),
        ("tools", POSTING),
        ("web", POSTING),
        ("mcp", POSTING),
    ],
)
def test_a_function_starts_without_what_only_some_requests_need(function, more):
    code = f"from turnledger.serve.http.functions import endpoints; endpoints({function!r})"
    seldom = {*PRICING, "tree_sitter", "authlib", "pygments", "httpx2", "boto3"}
    assert imported_by(code) & (seldom | more) == set()
