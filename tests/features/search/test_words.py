"""Which text a query finds, and where its match points."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus import TRANSCRIPTS, needs_corpus
from tests.features.search.searching import SEARCH, found, matches, post
from tests.ledger import bash, call, say, turn_with
from turnledger.base.jsontext import strings_in
from turnledger.transcripts.reading import find_transcripts, read_file

SHA = "9fceb02d0ae598e95dc970b74767f19372d61af8"


@pytest.fixture
def store_kind():
    return "sqlite"


@pytest.mark.parametrize(
    ("text", "queries", "misses"),
    [
        ("Connection REFUSED by peer", ["refused", "peer connection", '"refused by"'], ["fuse"]),
        ("one two three", ['"one two"', "“two three”", 'three "one'], ['"two one"', '"one three"']),
        ("def load_user_profile():", ["user", "user_profile", "load_user_profile"], ["user_load"]),
        ("getOAuthToken()", ["token", "oauth", "getoauthtoken", "OAuthToken"], ["gettoken"]),
        ("HTTPServer userIDs sha256", ["http", "server", "ids", "sha", "256"], ["httpserve"]),
        ("1 The " * 150 + "2 oneTwo A 3rd Big BigCat x9z", ["two", "rd", "cat", "9z"], ["ig"]),
        ("src/api/routes.ts:41", ["routes.ts", "api/routes", "api\\routes.ts"], ["src/routes"]),
        (f"commit {SHA}", [SHA, SHA[:7], SHA[:12].upper()], [SHA[:6], SHA[1:]]),
        ("id toolu_01CrYkkXrF8YTziV1HJHyvUh", ["toolu_01CrYkkXrF8YTziV1HJHyvUh"], ["crykkxrf"]),
        ("it\u2019s a—b │left│→right", ["it's", '"a b"', "left", '"left right"'], ["ab"]),
        ("took 12345678 ns", ["12345678"], ["1234567"]),
        ("Le café de Straße, Łódź", ["cafe", "CAFÉ", "cafe\u0301", "strasse", "lodz"], ["caf"]),
        ("Ошибка соединения, ΟΔΟΣ", ["ошибка", "οδός"], ["ошиб"]),
        ("データベースの接続に失敗しました", ["接続", "データベース", "失"], ["続接", "テータ"]),
        ("修复了parser的错误", ["parser", "错误", "parser的"], ["修错"]),
        ("데이터베이스에 연결", ["데이터베이스", "연결"], ["결연"]),
        ("การเชื่อมต่อล้มเหลว", ["ล้มเหลว"], ["ลวเห"]),
        ("फ़ाइल नहीं मिली", ["नहीं"], ["नह"]),
        ("\x1b[31mfailed\x1b[0m  12→const", ["failed", "const"], ["31mfailed"]),
        (r'{"log": "first\nsecond"}', ["second"], ["econd"]),
        ("a AND b title:x (y) -z*", ["AND", "title:x", "(y", "-z*", "b^"], ["a OR b", "*", '"']),
        ("short", ["short"], ["short " + "x" * 300]),
    ],
)
def test_queries_find_what_a_reader_would_see(api, text, queries, misses):
    post(api, 1, text)
    assert [q for q in queries if not [m for m in matches(api, q) if m["snippet"]]] == []
    assert [q for q in misses if found(api, q)] == []


def test_match_points_at_the_prompt_the_event_or_the_response(api):
    steps = say("thinking aloud"), call("Task", {"deep": [{"er": "argument"}]}, "printed")
    api.post_turn(turn_with(*steps, prompt="asked", response="answered"))
    words = ("asked", "aloud", "argument", "printed", "answered")
    places = [match["eventIndex"] for word in words for match in matches(api, word)]
    assert places == ["prompt", 0, 1, 2, "response"]


def test_words_may_be_in_different_events_but_a_phrase_may_not(api):
    post(api, 1, "red", "red fox")
    post(api, 2, "red", "fox")
    post(api, 3, "red")
    assert [(m["turnId"], m["eventIndex"]) for m in matches(api, "red fox")] == [
        ("t2", 1),
        ("t1", 1),
    ]
    assert found(api, '"red fox"') == ["t1"]


def test_words_that_are_spread_out_point_at_the_rarest(api):
    post(api, 0, "commonplace")
    post(api, 1, "commonplace")
    post(api, 2, "commonplace", "rare", "rare again")
    assert matches(api, "commonplace rare")[0]["eventIndex"] == 1


def test_longest_query_and_longest_word_are_found(api):
    characters = " ".join(chr(0x4E00 + number) for number in range(1000))
    post(api, 1, characters, f"one {'x' * 256} two {'y' * 257} three")
    assert found(api, characters) == found(api, "x" * 256) == ["t1"]
    assert found(api, "y" * 257) == found(api, '"two three"') == []


@pytest.mark.parametrize("filler", ["plain words ", "→ straße 日本語 ", "line\n→\n"])
@pytest.mark.parametrize(("word", "query"), [("needle", "needle"), ("Nadelöhr", "nadelohr")])
def test_snippet_is_the_text_around_the_hit(api, filler, word, query):
    api.post_turn(turn_with(bash("ls", f"{filler * 2000}the {word} is here {filler * 2000}")))
    (match,) = matches(api, query)
    assert f"the {word} is here" in match["snippet"]
    assert len(match["snippet"]) <= 200


def test_snippet_prefers_a_whole_word_and_stays_in_its_string(api):
    api.post_turn(turn_with(bash("ls", "concatenate\nthe cat sat")))
    assert matches(api, "cat")[0]["snippet"] == "the cat sat"


def test_images_and_event_labels_are_not_text(api):
    images = [{"mediaType": "image/png", "data": "pixels"}, "data:image/png;base64,inline"]
    api.post_turn(turn_with({"type": "user", "text": "look", "images": images}))
    assert [word for word in ("look", "pixels", "inline", "user") if found(api, word)] == ["look"]


def test_any_query_is_answered(api):
    post(api, 1, "anything")

    @given(st.text(min_size=1) | st.text("\"'\\()[]*:^~-+ a1é日\0\n", min_size=1))
    def check(q):
        assert api.request("GET", SEARCH, q=q).status == 200

    check()
    assert api.refused("GET", SEARCH) == (400, "q is required.")
    assert api.refused("GET", SEARCH, q="a " * 2000)[0] == 400


def test_any_text_is_found_by_itself(api):
    numbers = iter(range(1000))

    @given(st.text(st.characters(categories=["L", "N", "M", "Zs"]), min_size=1, max_size=20))
    def check(text):
        number = next(numbers)
        post(api, number, f"start{number} {text} end")
        (match,) = matches(api, f'"start{number} {text} end"')
        assert match["snippet"].startswith(f"start{number}")

    check()


@needs_corpus
def test_search_finds_every_turn_that_a_plain_scan_finds(api):
    holders = {}
    paths = find_transcripts([TRANSCRIPTS / name for name in ("claude-code", "codex")])
    for turn in (t for path in paths for t in read_file(path) if isinstance(t, dict)):
        id = api.post_turn(turn)["id"]
        events = turn["workingHistory"]
        parts = [[e.get(name) for name in ("text", "input", "output")] for e in events]
        text = " ".join(strings_in([turn.get("prompt"), turn.get("response"), parts]))
        for word in set(re.findall(r"\b[a-z]{3,30}\b", text.lower())):
            holders.setdefault(word, set()).add(id)
    words = random.Random(7).sample(sorted(holders), 200)
    missed = {word: holders[word] - set(found(api, word, limit=200)) for word in words}
    assert {word: ids for word, ids in missed.items() if ids} == {}


@pytest.mark.parametrize(("query", "warns"), [("=>", True), ("z" * 300, True), ("a => b", False)])
def test_query_that_is_not_indexed_says_so(api, query, warns):
    assert ("--turn" in api.get("/api/gv/search", q=query).get("warning", "")) == warns
