"""What a provider would refuse, in scripted traffic and in logs."""

import json
import re
import tomllib
from pathlib import Path

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness import Model, call, say
from tests.support.definitions import TEXT, anthropic, openai, schema
from tests.wire.samples import FORMATS, PATHS, batch, body, one_round, results, said, with_one_value_replaced

ROOT = Path(__file__).parents[3]
OPENAI, ANTHROPIC, ELSEWHERE = "api.openai.com", "api.anthropic.com", "llm.example"
HOSTS = {"openai": OPENAI, "anthropic": ANTHROPIC, "deepseek": "api.deepseek.com", "mistral": "api.mistral.ai"}
HOSTS["gemini"] = "generativelanguage.googleapis.com"
ASK = said("user", "Where?")
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": []}
IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
MARKED = {"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}


def tool(format, **more):
    if format == "anthropic":
        return anthropic(**more)
    return openai(**more) if format == "chat" else {"type": "function", **openai(**more)["function"]}


def changed(request, *path, **values):
    """The request, with these values set in the object at `path`."""
    holder = request
    for key in path:
        holder = holder[key]
    holder.update(values)
    return request


def post(model, format, request, host=ELSEWHERE):
    """It goes to the Model's own transport, and never to the host."""
    with httpx.Client(transport=model.transport()) as client:
        return client.post(f"https://{host}{PATHS[format]}", content=json.dumps(request)).json()


def findings_for(format, *requests, host=ELSEWHERE):
    model = Model()
    model.script(*[say("Hello.")] * len(requests))
    for request in requests:
        post(model, format, request, host)
    return [found for found in model.finish() if found.rule != "unknown-tool"]


def graded(findings):
    return [(found.rule, found.severity) for found in findings]


@pytest.fixture(autouse=True)
def own_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """The transport passes on a body that it does not take for a request to a model."""
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda self, request: httpx.Response(404))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("result", [None, 7, True, {"status": "shipped"}, ["shipped"], [{"order": 7}]])
def test_a_result_that_is_not_text_is_an_error(format, result):
    (found,) = findings_for(format, one_round(format, result=result))
    assert (found.rule, found.severity, found.call_id) == ("malformed-request", "error", "c1")
    assert re.match(r"request 1, (messages|input)\[2\]", found.place)


@pytest.mark.parametrize("format", FORMATS)
def test_text_in_any_of_the_formats_own_shapes_is_sound(format):
    part = {"type": "input_text" if format == "responses" else "text", "text": "已发货 📦"}
    for result in ("shipped", "", [part]):
        request = one_round(format, result=result, tools=[tool(format)])
        assert findings_for(format, request, host=ANTHROPIC if format == "anthropic" else OPENAI) == []


@pytest.mark.parametrize(
    ("format", "request_body", "words"),
    [
        ("chat", changed(one_round("chat"), "messages", 1, "tool_calls", 0, "function", arguments={}), "`arguments`"),
        ("chat", changed(one_round("chat"), "messages", 1, "tool_calls", 0, type=None), "without `type`"),
        ("chat", one_round("chat", result=[IMAGE]), "an image in a tool message"),
        ("chat", body("chat", ASK, said("assistant", None), ASK), "neither content nor calls"),
        ("chat", body("chat", said("human", "Hi"), ASK), 'the role "human"'),
        ("chat", body("chat", ASK, [ASK]), "a message that is a list"),
        ("chat", body("chat"), "an empty list"),
        ("chat", body("chat", ASK, tools=[tool("responses")]), "without `function`"),
        ("chat", body("chat", ASK, tools=[openai()], tool_choice="query_order"), "`tool_choice`"),
        ("responses", changed(one_round("responses"), "input", 1, arguments={}), "`arguments`"),
        ("responses", body("responses", said("user", [{"type": "text", "text": "Hi"}])), 'the type "text"'),
        ("responses", body("responses", ASK, said("tool", "ok")), 'the role "tool"'),
        ("responses", body("responses", ASK, tools=[openai()]), "without `name`"),
        ("anthropic", changed(one_round("anthropic"), "messages", 2, "content", 0, is_error="no"), "`is_error`"),
        ("anthropic", body("anthropic", ASK, tools=[openai()]), 'the type "function"'),
        ("anthropic", body("anthropic", ASK, tools=[anthropic()], tool_choice="auto"), "`tool_choice`"),
    ],
)
def test_what_breaks_the_schema_is_an_error_at_any_host(format, request_body, words):
    (found,) = findings_for(format, request_body)
    assert (found.rule, found.severity) == ("malformed-request", "error")
    assert words in found.message


def test_anthropics_input_as_text_is_an_error_beside_the_malformed_call():
    findings = findings_for("anthropic", changed(one_round("anthropic"), "messages", 1, "content", 0, input="{}"))
    assert graded(findings) == [("malformed-request", "error"), ("malformed-arguments", "warning")]
    assert "`input` is a string" in findings[0].message


def test_a_forced_tool_must_be_offered():
    choice = {"type": "function", "function": {"name": "query_orders"}}
    Path("log.json").write_text(json.dumps(body("chat", ASK, tools=[openai()], tool_choice=choice)))
    with pytest.raises(harness.CheckFailed, match="did you mean 'query_order'"):
        harness.check("log.json").expect_no_errors()


LIMITS = [
    ("openai", "chat", "chat_call_id", one_round("chat", "c" * 41, "c" * 41)),
    ("openai", "responses", "responses_call_id", one_round("responses", "c" * 65, "c" * 65)),
    ("openai", "chat", "no_empty_calls", body("chat", ASK, {**said("assistant", "Hi"), "tool_calls": []}, ASK)),
    ("openai", "chat", "choice_needs_tools", body("chat", ASK, tool_choice="auto")),
    ("openai", "chat", "parallel_needs_tools", body("chat", ASK, parallel_tool_calls=False)),
    ("openai", "chat", "no_spaces_in_names", body("chat", {**ASK, "name": "Front Desk"})),
    ("openai", "chat", "array_needs_items", body("chat", ASK, tools=[openai(schema({"ids": {"type": "array"}}))])),
    ("openai", "responses", "call_item_needs_prefix", changed(one_round("responses"), "input", 1, id="c1")),
    ("openai", "responses", "reasoning_needs_next_item", body("responses", ASK, THOUGHT, ASK)),
    (
        "openai",
        "responses",
        "reasoning_needs_content",
        body("responses", ASK, THOUGHT, said("assistant", "Hi"), ASK, store=False),
    ),
    ("anthropic", "anthropic", "anthropic_call_id", one_round("anthropic", "get:0", "get:0")),
    ("anthropic", "anthropic", "no_blank_text", body("anthropic", said("user", [{"type": "text", "text": ""}]))),
    ("anthropic", "anthropic", "no_blank_text", body("anthropic", ASK, said("assistant", ""), ASK)),
    ("anthropic", "anthropic", "no_lone_surrogates", one_round("anthropic", result="cut \ud83d")),
    ("anthropic", "anthropic", "no_extra_keys", body("anthropic", {**ASK, "timestamp": 1})),
    ("anthropic", "anthropic", "max_cache_marks", body("anthropic", said("user", [MARKED] * 5))),
    (
        "anthropic",
        "anthropic",
        "error_needs_content",
        changed(one_round("anthropic", result=""), "messages", 2, "content", 0, is_error=True),
    ),
    ("deepseek", "chat", "no_empty_tools", body("chat", ASK, tools=[])),
    ("gemini", "chat", "needs_user_message", body("chat", said("system", "Be brief."))),
]


@pytest.mark.parametrize(("provider", "format", "limit", "request_body"), LIMITS)
def test_a_limit_is_a_warning_until_the_host_or_the_settings_name_its_provider(provider, format, limit, request_body):
    def limits(**options):
        return [(found.details["limit"], found.severity) for found in findings_for(format, request_body, **options)]

    assert limits() == [(limit, "warning")]
    assert limits(host=HOSTS[provider]) == [(limit, "error")]
    Path("pyproject.toml").write_text(f"[tool.harness.providers.{provider}]")
    assert limits() == [(limit, "error")]


def test_a_forced_call_does_not_go_with_thinking():
    request = body("anthropic", ASK, tools=[anthropic()], tool_choice={"type": "any"}, thinking={"type": "enabled"})
    Path("log.json").write_text(json.dumps(request))
    (found,) = harness.check("log.json").findings
    assert found.details["limit"] == "no_forced_call_with_thinking"


def test_what_a_provider_may_accept_stays_a_warning():
    message = {**said("assistant", "Hi"), "id": "msg_1"}
    repeated = findings_for("responses", body("responses", ASK, message, message, ASK), host=OPENAI)
    leading = findings_for("anthropic", body("anthropic", said("system", "Be brief."), ASK), host=ANTHROPIC)
    assert graded(repeated + leading) == [("provider-refuses", "warning")] * 2


def test_limits_that_most_traffic_breaks_are_only_for_their_provider():
    request = one_round("chat")
    request["messages"].append(ASK)
    assert findings_for("chat", request) == []
    limits = {found.details["limit"] for found in findings_for("chat", request, host=HOSTS["mistral"])}
    assert limits == {"chat_call_id", "no_user_after_result"}


def test_the_default_host_says_nothing_when_the_model_is_another_vendors():
    request = body("chat", ASK, tool_choice="auto", model="qwen3-32b")
    assert graded(findings_for("chat", request, host=OPENAI)) == [("provider-refuses", "warning")]


def test_a_breach_that_some_servers_overlook_is_graded_by_who_is_meant():
    request = changed(one_round("chat", "abcdefghi", "abcdefghi"), "messages", 1, "tool_calls", 0, type=None)
    assert findings_for("chat", request, host=HOSTS["mistral"]) == []
    assert graded(findings_for("chat", request | {"model": "codestral"})) == [("malformed-request", "warning")]


@pytest.mark.parametrize("format", FORMATS)
def test_a_repeated_fault_is_reported_once_and_a_later_one_is_still_found(format):
    history = [ASK, *batch(format, ("c1", "get_order", {})), *results(format, ("c1", None))]
    tools = [tool(format, parameters=schema({"filter": {"$ref": "#/$defs/gone"}}))]
    requests = []
    for text in ("And now?", "And then?", 7):
        requests.append(body(format, *history, tools=tools))
        history += [said("assistant", "Hello."), said("user", text)]
    findings = findings_for(format, *requests, body(format, *history, tools=tools))
    places = [(found.rule, found.place.partition(",")[0]) for found in findings]
    expected = [("malformed-request", "request 1"), ("invalid-schema", "request 1"), ("malformed-request", "request 4")]
    assert places == expected


def test_an_old_message_is_checked_again_once_the_agent_changes_it():
    later = one_round("chat", result=None)
    later["messages"] += [said("assistant", "Hello."), ASK]
    findings = findings_for("chat", one_round("chat"), later)
    assert [found.place for found in findings if found.rule == "malformed-request"] == ["request 2, messages[2]"]


@pytest.mark.parametrize("format", FORMATS)
def test_offered_tools_get_lints_errors_but_not_its_advice(format):
    def offered(*tools):
        return graded(findings_for(format, body(format, ASK, tools=list(tools))))

    assert offered(tool(format), tool(format, description="Another.")) == [("duplicate-tool", "error")]
    assert offered(tool(format, parameters=schema({"n": {"type": "int"}}))) == [("invalid-schema", "error")]
    assert offered(tool(format, parameters=TEXT)) == [("non-object-schema", "error")]
    assert offered(tool(format, parameters=schema(required=["orderid"]))) == [("undefined-required", "warning")]
    assert offered(tool(format, parameters=schema({"data": {}}), description="")) == []


def test_a_list_of_tools_that_grows_with_each_request_is_one_finding():
    requests = [body("chat", ASK, tools=[openai()] * copies) for copies in (1, 2, 3, 4)]
    assert [found.place for found in findings_for("chat", *requests)] == ["request 2, tool query_order"]


def test_an_agent_that_sends_back_the_models_own_oddity_is_not_at_fault():
    model = Model()
    model.script(say(""), say("Hello."))
    reply = post(model, "anthropic", body("anthropic", ASK), ANTHROPIC)
    post(model, "anthropic", body("anthropic", ASK, said("assistant", reply["content"]), ASK), ANTHROPIC)
    assert model.finish() == []


def test_the_models_own_ids_are_not_held_against_the_agent():
    model = Model()
    model.script(call("query_order", order_id="7"), say("Hello."))
    asked = post(model, "chat", body("chat", ASK, tools=[openai()]), HOSTS["mistral"])["choices"][0]["message"]
    answers = results("chat", (asked["tool_calls"][0]["id"], "shipped"))
    post(model, "chat", body("chat", ASK, asked, *answers, tools=[openai()]), HOSTS["mistral"])
    assert model.finish() == []


def logged(cli, row):
    Path("log.json").write_text(json.dumps(row))
    return [(found["rule"], found["severity"]) for found in cli("check", "log.json", "--json").json["findings"]]


def test_a_bare_log_may_be_the_loggers_own_work(cli):
    request = one_round("chat", result={"status": "shipped"})
    assert logged(cli, request) == [("malformed-request", "error")]
    assert logged(cli, request["messages"]) == [("malformed-request", "warning")]
    request = changed(one_round("chat"), "messages", 1, "tool_calls", 0, type=None)
    assert logged(cli, request) == [("malformed-request", "warning")]
    assert logged(cli, request["messages"]) == []


def test_a_project_sets_its_own_limit(cli):
    Path("pyproject.toml").write_text("[tool.harness.providers.gateway]\nmax_result_length = 7")
    assert logged(cli, one_round("chat", result="shipped")) == []
    assert logged(cli, one_round("chat", result="shipped!")) == [("provider-refuses", "error")]


@settings(max_examples=150)
@given(st.data(), st.sampled_from(FORMATS))
def test_any_json_in_a_request_is_judged_without_a_crash(data, format):
    request = one_round(format, tools=[tool(format)], tool_choice={"type": "auto"}, system=[MARKED])
    model = Model()
    model.script(say("Hello."), say("Hello."))
    for sent in (request, with_one_value_replaced(data, request)):
        with httpx.Client(transport=model.transport()) as client:
            client.post(f"https://{ELSEWHERE}{PATHS[format]}", json=sent)
    assert all(found.message for found in model.finish())


def test_requests_that_providers_accepted_get_no_error_at_their_own_host(corpus):
    checked = 0
    for format, name in zip(FORMATS, ("openai-chat", "openai-responses", "anthropic-messages"), strict=True):
        for line in (corpus / "transcripts" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
            row = json.loads(line)
            findings = findings_for(format, row["request"] | {"stream": False}, host=row["host"])
            about_requests = [found for found in findings if found.rule in REQUEST_RULES]
            assert [str(found) for found in about_requests if found.severity == "error"] == [], row["source"]
            checked += 1
    assert checked == 270


REQUEST_RULES = {"malformed-request", "provider-refuses", "invalid-schema", "non-object-schema", "duplicate-tool"}


def test_every_limit_has_a_source_and_is_in_the_docs():
    providers = tomllib.loads((ROOT / "harness/checks/rules/definitions/providers.toml").read_text(encoding="utf-8"))
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs/reference").glob("*.md"))
    not_limits = {"sources", "owns", "formats", "hosts", "default_host", "foreign_models", "schema_key"}
    for provider in providers.values():
        limits = {key for key in provider.keys() - not_limits if not key.startswith(("accepts_", "only_"))}
        assert limits == provider["sources"].keys()
        assert [limit for limit in limits if f"`{limit}`" not in docs] == []
