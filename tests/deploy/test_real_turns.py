"""Real transcripts, imported by the command into the functions."""

import json

from rehearsal.stack import rehearsed
from tests.commands import replied
from tests.corpus import TRANSCRIPTS, needs_corpus
from turnledger.client import Client


@needs_corpus
def test_imported_turns_match_those_that_a_separate_reader_found(runtime_client, tmp_path):
    rows = map(json.loads, (TRANSCRIPTS / "expected/turns.jsonl").read_text().splitlines())
    plain = [row for row in rows if row["format"] == "claude-code" and row["plain"]]
    files = sorted({row["file"] for row in plain if row["filesEdited"]})[::8]
    sample = [row for row in plain if row["file"] in files]

    with rehearsed(tmp_path) as stack, Client(stack.url, stack.token) as client:
        service = {"TURNLEDGER_URL": stack.url, "TURNLEDGER_TOKEN": stack.token}
        paths = [TRANSCRIPTS / file for file in files]
        assert replied("import", *paths, env=service)["created"] >= len(sample) > 10
        again = replied("import", *paths, env=service)
        assert (again["created"], again["updated"]) == (0, 0)

        for row in sample:
            summary = client.get(f"/api/gv/turns/{row['promptUuid']}", max_bytes=100_000)
            assert (summary["toolCounts"], summary["tokens"]) == (row["toolCounts"], row["tokens"])
            shown = tuple(path.replace("\\", "/") for path in summary["filesEdited"])
            assert all(path.replace("\\", "/").endswith(shown) for path in row["filesEdited"])
            assert row["hasSubagents"] or len(shown) == len(row["filesEdited"])
