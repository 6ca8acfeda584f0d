import pytest

from tests.transcripts.samples import EVERY_FORMAT, claude_session, write
from turnledger.transcripts.reading import (
    default_folders,
    find_transcripts,
    locate_in_file,
    transcript_cwd,
)


def test_folders_give_their_transcripts_once_with_parents_first(tmp_path):
    wanted = ["z.jsonl", "agent-1.jsonl", "z/subagents/agent-2.jsonl"]
    for name in [*wanted, "notes.md", "z/subagents/agent-2.meta.json", "z/tool-results/a.json"]:
        write(tmp_path / name, [])
    found = find_transcripts([tmp_path, tmp_path / "z.jsonl", tmp_path / "named.log"])
    assert found == [tmp_path / name for name in [*wanted, "named.log"]]


def test_default_folders_follow_the_agents_settings(scratch_home, tmp_path, monkeypatch):
    for folder in (scratch_home / ".claude/projects", tmp_path / "projects", tmp_path / "sessions"):
        folder.mkdir(parents=True)
    assert default_folders() == [scratch_home / ".claude/projects"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert sorted(default_folders()) == [tmp_path / "projects", tmp_path / "sessions"]


@pytest.mark.parametrize("sample", EVERY_FORMAT)
def test_every_format_tells_its_working_folder(tmp_path, sample):
    assert transcript_cwd(write(tmp_path / "a.jsonl", sample())) == "/work/shop"


def test_turns_are_located_by_their_first_line(tmp_path):
    located = locate_in_file(write(tmp_path / "a.jsonl", claude_session()))
    assert [line for line, _ in located] == [1, 3, 9, 11]
