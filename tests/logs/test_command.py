import gzip
import json
import tracemalloc
from pathlib import Path

import pytest

import harness
from harness.logs import tally
from harness.model.cassettes.store import Interaction, save_cassette
from harness.trace.messages import Call, Message, Request
from harness.wire import HttpRequest, HttpResponse, write_reply
from tests.wire.samples import FORMATS, PATHS, body, one_round, said

GOOD, BAD = one_round("chat"), one_round("chat", result_id="c2")
LINES = f"{json.dumps(GOOD)}\n{json.dumps(BAD)}\n"
TOOLS = [{"name": "get_order", "input_schema": {"type": "object", "properties": {"order": {"type": "string"}}}}]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def rules(done):
    return [found["rule"] for found in done.json["findings"]]


def record(name, format, *bodies, path=None):
    replies = [Message("assistant", "", (Call("c1", "get_order", '{"order": 7}'),)), Message("assistant", "Shipped.")]
    interactions = [
        Interaction(
            HttpRequest("POST", f"http://localhost{path or PATHS[format]}", {}, json.dumps(sent).encode()),
            write_reply(Request(format, [], stream=True), reply, reply_id=f"r{number}"),
        )
        for number, (sent, reply) in enumerate(zip(bodies, replies, strict=False))
    ]
    save_cassette(Path(name), interactions)
    return name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.jsonl", LINES),
        ("log.txt", LINES),
        ("log.json", LINES.rstrip()),
        ("log.jsonl", "\ufeff\r\n" + LINES.replace("\n", "\r\n \r\n")),
        ("log.gz", gzip.compress(LINES.encode(), mtime=0)),
        ("log.json", json.dumps([GOOD, BAD])),
        ("log.jsonl", json.dumps([GOOD, BAD], indent=2)),
        ("log.json", f"[\n{json.dumps(GOOD)},\n{json.dumps(BAD)}\n]"),
        ("log.json", json.dumps([GOOD["messages"], BAD["messages"]])),
        ("log.json", json.dumps([{"input": "Where?", "traj": row["messages"]} for row in (GOOD, BAD)])),
        ("log.json", json.dumps([{"request": json.dumps(GOOD)}, {"request": {"body": BAD}}])),
        ("log.yaml", f"- {json.dumps(GOOD)}\n- {json.dumps(BAD)}\n"),
    ],
    ids=range(12),
)
def test_every_way_of_saving_a_log_gives_the_same_result(cli, name, content):
    done = cli("check", write(name, content), "--json")
    assert (done.returncode, done.json["transcripts"], done.json["calls"]) == (1, 2, 2)
    assert [(f["rule"], f["file"], f["index"], f["place"]) for f in done.json["findings"]] == [
        ("id-mismatch", name, 1, "messages[2]")
    ]


def test_a_log_can_be_piped_in(cli):
    done = cli("check", stdin=LINES)
    assert done.returncode == 1 and "<stdin>:2  messages[2]" in done.stdout


def test_a_folder_is_searched_for_logs(cli):
    for name in ("logs/a.json", "logs/deep/b.JSONL", "logs/.cache/c.json", "logs/notes.md"):
        write(name, json.dumps(GOOD))
    done = cli("check", "logs", "logs/a.json")
    assert done.returncode == 0
    assert done.stdout.endswith("\n2 files, 2 transcripts, 2 calls: 0 errors, 0 warnings\n")


def test_a_named_key_leads_to_the_messages(cli):
    write("log.json", json.dumps([{"tools": TOOLS, "span": {"chat": GOOD["messages"]}}]))
    assert rules(cli("check", "log.json", "--key", "span.chat", "--json")) == ["invalid-arguments"]
    assert "span has no 'talk' (its keys: chat)" in cli("check", "log.json", "--key", "span.talk").stderr
    assert "--key" in cli("check", "log.json").stderr


def test_flags_supply_tools_and_a_contract(cli):
    write("log.json", json.dumps(GOOD))
    done = cli("check", "log.json", "--tools", write("tools.json", json.dumps(TOOLS)), "--json")
    assert (done.returncode, rules(done)) == (0, ["invalid-arguments"])
    for contract in ("standard", write("contract.yaml", "required: [status]")):
        assert rules(cli("check", "log.json", "--contract", contract, "--json")) == ["receipt-shape"]
    assert "did you mean 'standard'" in cli("check", "log.json", "--contract", "standrd").stderr


def test_a_supplied_schema_that_could_check_nothing_is_refused(cli):
    tools = write("tools.json", json.dumps([{"name": "get_order", "parameters": {"type": "OBJECT"}}]))
    done = cli("check", write("log.json", json.dumps(GOOD)), "--tools", tools)
    assert done.returncode == 2 and "tools.json: get_order: not a usable JSON Schema" in done.stderr


def test_the_projects_settings_apply(cli):
    write("pyproject.toml", '[tool.harness.rules]\nid-mismatch = "warning"')
    assert cli("check", write("log.jsonl", LINES)).returncode == 0


@pytest.mark.parametrize("name", ["log.jsonl", "log"])
def test_a_bad_line_is_reported_and_the_rest_is_checked(cli, name):
    write(name, b'cut": 1}\n' + LINES.encode() + b'{"level": "info"}\n{"a": "\xe9"}\n' + LINES.encode()[:-9])
    done = cli("check", name, "--json")
    assert (done.returncode, done.json["transcripts"], rules(done)) == (2, 3, ["id-mismatch"])
    for problem in ("1: not valid JSON", "4: not a transcript", "5: not UTF-8", "7: not valid JSON"):
        assert f"{name}:{problem}" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("[]", "the list of messages is empty"),
        ('{"messages": []}', "the list of messages is empty"),
        ('{"input": "2+2", "output": "4"}', "not a transcript"),
        ('{"messages": ["hi"]}', "entry 0 is not a message"),
        ('{"messages": [{"type": "human", "content": "hi"}]}', "entry 0 is not a message"),
        ('{"role": "user", "content": "hi"}', "a single message"),
        ('[{"role": "user", "parts": [{"type": "text", "content": "hi"}]}]', "typed `parts`"),
        ('[{"role": "assistant", "content": [{"type": "tool-call"}]}]', "Vercel AI SDK"),
        ('{"request": {"contents": []}}', "the list of messages is empty"),
        (json.dumps(GOOD["messages"] + one_round("anthropic")["messages"]), "mixes the formats anthropic and chat"),
        ('\n{\n\n"messages": [\n', "log:4: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("version: 1\ninteractions: []", "no request to a model"),
        (LINES.encode("utf-16"), "not UTF-8"),
        (gzip.compress(LINES.encode())[:-20], "cut off"),
    ],
    ids=range(16),
)
def test_what_is_no_transcript_never_passes(cli, content, cause):
    done = cli("check", write("log", content))
    assert done.returncode == 2 and cause in done.stderr and "harness check: log" in done.stderr


def test_a_missing_file_and_an_empty_folder_never_pass(cli):
    Path("empty").mkdir()
    done = cli("check", "nowhere.json", "empty")
    assert done.returncode == 2 and "nowhere.json: No such file" in done.stderr and "empty: holds no" in done.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_a_cassette_is_one_transcript_and_each_call_counts_once(cli, format):
    done = cli("check", record("c.yaml", format, body(format, said("user", "Where?")), one_round(format)), "--json")
    assert (done.returncode, done.json["transcripts"], done.json["calls"]) == (0, 1, 1)


@pytest.mark.parametrize(("sent_back", "expected"), [("r0:c1", []), ("fc_r0_0", []), ("other", ["altered-call"])])
def test_an_id_may_come_back_with_a_prefix_or_as_its_items_id(cli, sent_back, expected):
    asked = body("responses", said("user", "Where?"))
    record("c.yaml", "responses", asked, one_round("responses", sent_back, sent_back))
    assert rules(cli("check", "c.yaml", "--json")) == expected


def test_a_cassette_that_cannot_be_understood_never_passes(cli):
    done = cli("check", record("c.yaml", "chat", GOOD, path="/v2/chat"))
    assert done.returncode == 2 and "unsupported model API: Cohere Chat" in done.stderr
    request = HttpRequest("POST", f"http://localhost{PATHS['chat']}", {}, json.dumps(GOOD).encode())
    save_cassette(Path("c.yaml"), [Interaction(request, HttpResponse(200, {}, b"<html>"))])
    assert "interactions[0]: not a model's reply" in cli("check", "c.yaml").stderr


def test_the_listing_is_grouped_and_capped(cli):
    text = cli("check", write("log.jsonl", LINES * 4), "--limit", 1).stdout
    assert text.startswith("id-mismatch: 4 errors\n  log.jsonl:2  messages[2]\n")
    assert "... and 3 more" in text and "log.jsonl:4" not in text
    assert text.endswith("1 file, 8 transcripts, 8 calls: 4 errors, 0 warnings\n")


def test_a_long_log_is_counted_in_full_but_not_held_in_memory(cli, monkeypatch):
    monkeypatch.setattr(tally, "MOST_FINDINGS", 10)
    row = json.dumps(one_round("chat", result_id="c2", result="x" * 10_000)) + "\n"
    cli("check", write("log.jsonl", row))  # imports take memory too
    write("log.jsonl", row * 1000)
    tracemalloc.start()
    done = cli("check", "log.jsonl", "--json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (done.json["errors"], len(done.json["findings"])) == (1000, tally.FINDINGS_PER_RULE)
    assert peak < len(row) * 1000 / 3


def test_the_python_call_returns_traces_with_their_findings(cli):
    traces = harness.check(Path(write("log.jsonl", LINES)), GOOD["messages"], tools=TOOLS)
    assert [type(trace) for trace in traces] == [harness.Trace] * 3
    traces[2].expect(harness.call("get_order", order=7))
    assert [found.rule for found in traces.findings].count("invalid-arguments") == 3
    with pytest.raises(harness.CheckFailed, match="id-mismatch"):
        traces.expect_no_errors()
    with pytest.raises(harness.UsageError, match="<argument 2>: not a transcript"):
        harness.check(GOOD, {"hello": 1})


def test_the_only_list_of_messages_needs_no_key_and_a_problem_is_stated_once(cli, tmp_path):
    chat = [{"role": "tool", "tool_call_id": "a", "content": "ok"}]
    rows = [{"session": "s", "history": chat}, *[{"before": chat, "after": chat}] * 3]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = cli("check", "log.jsonl")
    assert done.returncode == 2 and "orphan-result: 1 error" in done.stdout
    assert done.stderr.count("--key") == 1 and "the same in log.jsonl:3, log.jsonl:4" in done.stderr


def test_a_rule_name_like_no_other_points_to_the_list(cli):
    assert cli("import", "log.jsonl", "--cases", "cases.yaml", "--rule", "zzz").stderr.endswith("rules.md\n")
