"""One damaged record is named, never costs the rest, and is mended by its transcript."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.cli.test_import import write
from tests.commands import printed, replied, run
from tests.ledger import say, turn_with
from turnledger.base import home
from turnledger.base.storage.interface import DamagedData, Put
from turnledger.base.storage.sqlite_file import SqliteFile
from turnledger.capture.importer import history
from turnledger.cli.exports import EARLIER_NAME, EXPORT_NAME, write_export
from turnledger.record.turns import TURNS

EVENTS = [say(f"{n} " + "word " * 9_000) for n in range(5)]  # Two blocks.


def flip(store, series="events"):
    log = TURNS.get(store, "t1").log
    data = bytearray(store.get_blob(log.blob))
    data[log.series[series].offsets[-1] - 6] ^= 0xFF
    store.put_blob(log.blob, bytes(data))


DAMAGES = {
    "events": flip,
    "envelope": lambda store: flip(store, "turn"),
    "facts": lambda store: flip(store, "facts"),
    "missing": lambda store: store.delete_blob(TURNS.get(store, "t1").log.blob),
    "head": lambda store: store.commit([Put(TURNS.key("t1"), b'{"key": \xff')]),
}


class Paged:
    def __init__(self, api, budget):
        self.api, self.budget = api, budget

    def get(self, path, cursor, **_):
        return self.api.get(path, maxBytes=self.budget, cursor=cursor or "")


@pytest.mark.parametrize("budget", [30_000, 1_000_000])
@pytest.mark.parametrize("damage", ["events", "envelope", "missing", "head"])
def test_export_names_a_damaged_turn_and_holds_the_rest(api, tmp_path, damage, budget):
    for turn in (turn_with(id="before"), turn_with(*EVENTS), turn_with(id="after")):
        api.post_turn(turn)
    DAMAGES[damage](api.store)
    with (tmp_path / "out").open("wb") as file:
        assert write_export(Paged(api, budget), file) == ["turn t1"]
    lines = list(map(json.loads, (tmp_path / "out").read_text().splitlines()))
    assert [line["turn"]["id"] for line in lines if "turn" in line] == ["before", "after"]
    assert lines[-1] == {"record": "end"}


@pytest.mark.parametrize("damage", ["events", "envelope", "facts", "missing"])
def test_posting_a_damaged_turn_again_mends_it(api, damage):
    api.post_turn(turn_with(*EVENTS))
    before = api.summary()
    DAMAGES[damage](api.store)
    assert api.post_turn(turn_with(*EVENTS))["result"] == "updated"
    TURNS.get(api.store, "t1").log.verify(api.store)
    assert api.summary() == before
    assert api.post_turn(turn_with(*EVENTS))["result"] == "unchanged"


def test_only_an_owner_s_replacement_mends_a_turn_with_fewer_events(api):
    api.post_turn(turn_with(*EVENTS))
    flip(api.store)
    with pytest.raises(DamagedData, match="turn t1 is damaged"):
        api.post_turn(turn_with(*EVENTS[:4]))
    assert api.post_turn(turn_with(*EVENTS[:4]), replace="true")["result"] == "updated"


def test_commands_find_damage_keep_the_last_good_export_and_mend_it(local, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_FINE_TICK_NS", 0)
    file = write(tmp_path / "turns.jsonl", turn_with(*EVENTS), turn_with(id="t2"))
    printed("import", file)
    printed("export", tmp_path / "out")
    sound = (tmp_path / "out" / EXPORT_NAME).read_bytes()
    flip(local.store)

    assert "1 damaged record: turn t1" in " ".join(run("doctor").stdout.split())
    export = run("export", tmp_path / "out", "--force")
    assert (export.exit_code, "Left out turn t1" in export.stderr) == (1, True)
    assert (tmp_path / "out" / EARLIER_NAME).read_bytes() == sound
    restore = run("import", tmp_path / "out" / EXPORT_NAME, "--json")
    assert (restore.exit_code, json.loads(restore.stdout)["unchanged"]) == (1, 1)

    assert replied("import", file)["updated"] == 1
    assert "has no damage" in " ".join(run("doctor").stdout.split())


def change_rows(sql):
    with closing(sqlite3.connect(home.store_path(home.folder()))) as db, db:
        db.execute("DROP TRIGGER row_replaced")  # It would take a row's data with it.
        assert db.execute(sql).rowcount


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("chunks SET data = replace(data, 'Keep', 'Kemp') WHERE instr(data, 'Keep')", "turn t1"),
        ("rows SET pk = 'turn#t9' WHERE pk = 'turn#t1'", "turn t9"),
        ("rows SET sk = replace(sk, '#t1', '#t9') WHERE pk LIKE 'list#%'", "list "),
        ("rows SET data = replace(data, '7', '9') WHERE pk LIKE 'prices#%'", "prices"),
        ("rows SET version = '0:0' WHERE pk = 'session#s1'", "session s1"),
        ("rows SET pk = 'kontask-part#k9' WHERE pk = 'kontask-part#k1'", "kontask k1"),
    ],
)
def test_changed_byte_that_leaves_a_row_readable_is_found(tmp_path, monkeypatch, sql, name):
    printed("import", write(tmp_path / "a.jsonl", turn_with(prompt="Keep"), turn_with(id="t2")))
    printed("prices", "set", "house", "--input", "7", "--output", "7")
    printed("kontasks", "post", write(tmp_path / "k.json", {"id": "k1", "title": "Ship?"}))
    change_rows(f"UPDATE {sql}")
    assert "Kemp" not in run("turns").stdout
    assert name in " ".join(run("doctor").stdout.split()).partition("damaged record")[2]
    export = run("export", tmp_path / "out")
    assert (export.exit_code, f"Left out {name}" in export.stderr) == (1, True)
    monkeypatch.setenv("TURNLEDGER_HOME", str(tmp_path / "new"))
    run("import", tmp_path / "out")
    assert "t2" in [turn["id"] for turn in replied("turns")["turns"]]


@pytest.mark.parametrize(
    ("rows", "name"),
    [
        ("turn#t1", "turn t1"),
        ("session#s1", "session s1"),
        ("prices#%", "prices team"),
        ("kontask-part#k1", "kontask k1"),
        ("list#session:s1", "list session:s1"),
        ("share#t1", "share t1"),
    ],
)
def test_export_names_a_damaged_row_once(local, tmp_path, rows, name):
    printed("import", write(tmp_path / "a.jsonl", turn_with(), turn_with(id="t2")))
    printed("prices", "set", "house", "--input", "7", "--output", "7")
    printed("kontasks", "post", write(tmp_path / "k.json", {"id": "k1", "title": "Ship?"}))
    change_rows(f"UPDATE rows SET version = '0:0' WHERE pk LIKE '{rows}'")
    with (tmp_path / "out").open("wb") as file:
        assert write_export(Paged(local, 2_000), file) == [name]


def test_rows_with_no_checksum_are_read_and_rewritten(tmp_path):
    printed("import", write(tmp_path / "a.jsonl", turn_with(say("One"))))
    change_rows("UPDATE rows SET version = random()")
    assert "has no damage" in " ".join(run("doctor").stdout.split())
    grown = write(tmp_path / "b.jsonl", turn_with(say("One"), say("Two")))
    assert replied("import", grown)["updated"] == 1


def test_export_works_from_a_disk_that_takes_no_write(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(30, "Read-only file system")

    printed("import", write(tmp_path / "turns.jsonl", turn_with(say("kept"))))
    monkeypatch.setattr(SqliteFile, "_connect", refuse)
    printed("export", tmp_path / "out")
    assert "kept" in (tmp_path / "out" / EXPORT_NAME).read_text()


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="Only Linux has files with no name.")
def test_killed_export_leaves_no_draft_and_clears_earlier_ones(tmp_path):
    (tmp_path / f"{EXPORT_NAME}.0123abcd").write_text("An earlier draft.")
    script = """if True:
        import os
        from turnledger.cli import entry, exports
        exports.write_export = lambda _, file: (file.write(bytes(99999)), os.kill(os.getpid(), 9))
        entry.main()"""
    assert subprocess.run([sys.executable, "-c", script, "export", tmp_path]).returncode == -9
    assert list(tmp_path.iterdir()) == []
