"""ShareGPT and its relatives, the trajectories of SWE-agent, and `--key`."""

import json
import shlex
from pathlib import Path

import pytest

import harness

SCHEMA = {"type": "object", "properties": {"to": {}}, "required": ["to"]}
TOOL = {"name": "send_sms", "description": "Text.", "parameters": SCHEMA}
CALL = {"name": "send_sms", "arguments": {"to": "Kim"}}
WRITTEN, TOOLS = json.dumps(CALL), json.dumps([TOOL])
FAILED, CLAIM = '{"error": "denied"}', "I have sent the text."


def turns(*pairs, keys=("from", "value")):
    return [dict(zip(keys, pair, strict=True)) for pair in pairs]


def chat(*pairs, prompt="Be brief.", end="Anything else?", **fields):
    return {"conversations": turns(("system", prompt), ("human", "Text Kim."), *pairs, ("gpt", end)), **fields}


def tag(name, text):
    return f"<{name}>\n{text}\n</{name}>"


def response(content="7", name="send_sms"):
    return tag("tool_response", json.dumps({"name": name, "content": content}))


def found_in(*logs, **options):
    return [(found.rule, found.place) for found in harness.check(*logs, **options).findings]


def with_roles(*pairs):
    return {"messages": turns(("user", "Hi"), *pairs, ("assistant", CLAIM), keys=("role", "content")), "tools": TOOLS}


def typed(kind, value):
    return [{"type": kind, "value": value}]


GLAIVE_PROMPT = f"You have access to the following functions. Use them if required -\n{json.dumps(TOOL, indent=2)}\n"
GLAIVE_CALL = """<functioncall> {"name": "send_sms", "arguments": '{"to": "Kim"}'} <|endoftext|>"""
LAYOUTS = {
    "LLaMA-Factory": chat(("function_call", WRITTEN), ("observation", FAILED), end=CLAIM, tools=TOOLS),
    "Hermes": chat(
        ("gpt", tag("think", "Use <tool_call>{}</tool_call>") + tag("tool_call", WRITTEN)),
        ("tool", response({"error": "denied"})),
        prompt="Signatures are within <tools></tools> tags. " + tag("tools", TOOLS),
        end=CLAIM,
    ),
    "Hermes in Python's spelling": chat(
        ("gpt", f"<tool_call>\\n{CALL}\\n</tool_call>"),
        ("human", tag("tool_response", {"name": "send_sms", "content": {"error": "denied"}})),
        prompt=tag("tools", [{"type": "function", "function": TOOL}]),
        end=CLAIM,
    ),
    "glaive": {
        "system": f"SYSTEM: {GLAIVE_PROMPT}",
        "chat": f"USER: Hi\n\n\nASSISTANT: {GLAIVE_CALL}\n\n\nFUNCTION RESPONSE: {FAILED}\n\n\nASSISTANT: {CLAIM}",
    },
    "glaive as turns": chat(
        ("function-call", GLAIVE_CALL[15:]), ("function-response", FAILED), prompt=GLAIVE_PROMPT, end=CLAIM
    ),
    "ToolACE": chat(
        ("assistant", '[send_sms(to="Kim")]'),
        ("tool", json.dumps([{"name": "send_sms", "results": {"error": "denied"}}])),
        system=f"Here is a list of functions in JSON format that you can invoke:\n{TOOLS}. Choose well.",
        end=CLAIM,
    ),
    "ReAct": chat(
        ("assistant", 'Thought: go.\nAction: send_sms\nAction Input: {"to": "Kim"}'),
        ("function", FAILED),
        prompt="Give an Action and an Action Input.",
        end=CLAIM,
        tools=[TOOL],
    ),
    "ms-swift": with_roles(("tool_call", WRITTEN), ("tool_response", FAILED)),
    "tags with roles": with_roles(("assistant", tag("tool_call", WRITTEN)), ("tool", FAILED)),
    "Qwen": with_roles(("assistant", tag("tool_call", WRITTEN)), ("user", tag("tool_response", FAILED))),
    "typed values": {
        "messages": [
            {"role": "assistant", "content": typed("reasoning", "Hm.") + typed("tool_call", WRITTEN)},
            {"role": "tool", "content": typed("text", FAILED)},
            {"role": "assistant", "content": typed("text", CLAIM)},
        ],
        "tools": TOOLS,
    },
    "a pair of replies": {
        "conversations": turns(("function_call", WRITTEN), ("observation", FAILED)),
        "chosen": {"from": "gpt", "value": CLAIM},
        "tools": TOOLS,
    },
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_tools_calls_results_and_answers_are_read(name):
    checked = harness.check(LAYOUTS[name])
    (step,) = checked[0].steps
    assert (step.call.name, step.call.arguments, step.receipt) == ("send_sms", {"to": "Kim"}, {"error": "denied"})
    assert list(step.tools) == ["send_sms"] and checked[0].answer == CLAIM
    assert [found.rule for found in checked.findings] == ["unbacked-claim"]


ONE, TWO = ("function_call", WRITTEN), ("function_call", json.dumps([CALL, CALL | {"arguments": {"to": "Lee"}}]))
TAGS = ("gpt", tag("tool_call", WRITTEN) * 2)


@pytest.mark.parametrize(
    ("pairs", "receipts"),
    [
        ([TWO, ("observation", "[1, 2]")], [1, 2]),
        ([TWO, ("observation", "[1]\n[2]")], [[1], [2]]),
        ([TWO, ("observation", "Both queued")], ["Both queued"] * 2),
        ([ONE, ONE, ("observation", "1"), ("observation", "2")], [1, 2]),
        ([TAGS, ("tool", response(1) + response(2))], [1, 2]),
        ([ONE, ("observation", '{"name": "Kim", "result": 1}')], [{"name": "Kim", "result": 1}]),
        ([("gpt", '[send_sms(to="a), b=1", from-id=true), send_sms(to=[1])]'), ("tool", "[1, 2]")], [1, 2]),
    ],
)
def test_each_call_gets_its_own_result(pairs, receipts):
    checked = harness.check(chat(*pairs, tools=TOOLS))
    assert ([step.receipt for step in checked[0].steps], checked.findings) == (receipts, [])


@pytest.mark.parametrize(
    ("pairs", "rule", "index"),
    [
        ([ONE], "unanswered-call", 2),
        ([ONE, ONE, ("observation", "1")], "unanswered-call", 2),
        ([TWO, ("observation", "[1]")], "unanswered-call", 2),
        ([TAGS, ("tool", response())], "unanswered-call", 2),
        ([("observation", "1")], "orphan-result", 2),
        ([ONE, ("observation", "1"), ("observation", "1")], "duplicate-result", 4),
        ([("gpt", tag("tool_call", WRITTEN)), ("tool", response(name="pay"))], "id-mismatch", 3),
        ([("function_call", WRITTEN[:-4]), ("observation", "1")], "malformed-arguments", 2),
        ([("function_call", '{"name": "send_sms"}'), ("observation", "1")], "invalid-arguments", 2),
        ([("function_call", '{"name": "pay"}'), ("observation", "1")], "unknown-tool", 2),
        ([ONE, ("observation", "1"), ("gpt", tag("tool_call", WRITTEN)), ("human", "So?")], "leaked-call", 4),
    ],
)
def test_a_fault_is_found_once(pairs, rule, index):
    assert found_in(chat(*pairs, tools=TOOLS)) == [(rule, f"conversations[{index}]")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (chat(("critic", "No.")), r"conversations\[2\]: is not a turn with a known role"),
        (chat(("function_call", "send it")), r"conversations\[2\]: a call that is not JSON"),
        (chat(("function_call", '{"name": "a", "with": {}}')), "has 'with', and no 'arguments'"),
        (chat(("gpt", "send_sms(Kim)"), ("tool", "1")), "no call is in a form that is read"),
        (chat(tools="[{"), "tools: is not a list of tools"),
        ({"conversations": [{"from": "gpt", "value": "", "toolCalls": [CALL]}]}, "under the key 'toolCalls'"),
    ],
)
def test_what_cannot_be_read_is_named(row, cause):
    with pytest.raises(harness.UsageError, match=cause):
        harness.check(row)


def test_a_request_may_have_its_tools_as_text():
    assert found_in({"conversations": [ASK, calling("a"), TOLD], "tools": TOOLS}) == []


def calling(call_id, **fields):
    function = {"name": "send_sms", "arguments": '{"to": "Kim"}'}
    return {"role": "assistant", "content": "", "tool_calls": [{"id": call_id, "function": function}], **fields}


ASK, TOLD = {"role": "user", "content": "Text Kim."}, {"role": "tool", "content": "7", "tool_call_id": "a"}


def trajectory(*history):
    return {"trajectory": [], "info": {}, "history": [each | {"agent": "main"} for each in (ASK, *history)]}


def observation(call_id):
    return {"role": "tool", "content": "7", "tool_call_ids": [call_id]}


@pytest.mark.parametrize("key", [None, "history"])
def test_swe_agent_with_function_calling(key):
    demo = calling("d", is_demo=True)
    sound = trajectory(demo, calling("a", action="send_sms Kim", thought="Go."), observation("a"), calling("b"))
    checked = harness.check(sound, key=key)
    assert ([step.receipt for step in checked[0].steps], checked.findings) == ([7, None], [])
    assert found_in(trajectory(calling("a"), observation("x")), key=key) == [("id-mismatch", "history[2]")]


def test_swe_agent_with_commands_in_text():
    acted = {"role": "assistant", "content": "Look.\n```\nls -F\n```", "action": "ls -F\n"}
    (step,) = harness.check(trajectory(acted, ASK | {"content": "src/"}))[0].steps
    assert (step.call.name, step.call.raw_arguments, step.receipt) == ("ls", "ls -F", "src/")
    assert found_in(trajectory(acted, acted, ASK)) == [("unanswered-call", "history[1]")]


def test_each_attempt_of_swe_agent_is_a_transcript():
    first, best = trajectory(calling("a"), observation("x")), trajectory(calling("a"), observation("a"))
    assert found_in(best | {"attempts": [first, best]}) == [("id-mismatch", "attempts[0].history[2]")]


ITEM = {"type": "function_call", "call_id": "a", "name": "bash", "arguments": "{}"}


@pytest.mark.parametrize(
    "step",
    [
        [calling("a", extra={"actions": [], "response": {"choices": []}}), TOLD],
        [{"object": "response", "output": [ITEM]}, {"type": "function_call_output", "call_id": "a", "output": "7"}],
        [{"role": "assistant", "content": "Look.\n```bash\nls\n```"}, ASK | {"content": "7"}],
    ],
)
def test_mini_swe_agent(step):
    messages = [ASK, *step, {"role": "exit", "content": "Submitted"}]
    checked = harness.check({"trajectory_format": "mini-swe-agent-1.1", "messages": messages})
    assert ([step.receipt for step in checked[0].steps], checked.findings) == ([7], [])


LOG = [ASK, calling("a"), TOLD]


@pytest.mark.parametrize(
    ("row", "key"),
    [
        ({"attributes": {"gen_ai.input.messages": json.dumps(LOG)}}, "attributes.gen_ai.input.messages"),
        ({"a": {"b": 1}, "a.b": {"c": 1}, "a.b.c": {"d.e": LOG}}, "a.b.c.d.e"),
        ({"a.b": {"x": 1}, "a": {"b": {"c": LOG}}}, "a.b.c"),
        ({"run.steps": [{"first": [ASK]}, json.dumps({"my log": LOG})]}, "run.steps[1].my log"),
        ({"span": {"sent": {"model": "m", "messages": LOG}}}, "span.sent"),
    ],
)
def test_the_key_that_is_advised_works(cli, row, key):
    Path("log.json").write_text(json.dumps(row))
    assert cli("check", "log.json").stderr.rstrip().endswith(f"--key {shlex.quote(key)}")
    assert cli("check", "log.json", "--key", "nowhere").stderr.rstrip().endswith(f"--key {shlex.quote(key)}")
    report = cli("check", "log.json", "--key", key, "--json").json
    assert (report["calls"], report["unreadable"]) == (1, 0)


@pytest.mark.parametrize(
    "row", [{"level": "info", "tags": ["a"]}, {"data": [ASK, {"role": "critic", "content": "No"}]}]
)
def test_no_key_is_advised_where_none_would_work(cli, row):
    Path("log.json").write_text(json.dumps(row))
    done = cli("check", "log.json")
    assert done.returncode == 2 and "--key" not in done.stderr
