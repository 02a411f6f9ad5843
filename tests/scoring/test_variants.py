import json
from pathlib import Path

import pytest

import harness
from harness.trace.messages import Call, Message
from harness.wire.asking import api_clients
from tests.scoring.conftest import WEATHER
from tests.support.any_api import api  # noqa: F401


def tool(name, **properties):
    return {"name": name, "description": f"About {name}.", "parameters": {"type": "object", "properties": properties}}


TEXT = {"type": "string"}
TOOLS = [WEATHER, tool("clock"), tool("search", query=TEXT)]
DECOYS = [tool("climate", city=TEXT), tool("tides"), tool("pollen")]
CASES = [
    {"id": "rain", "prompt": "Rain in Oslo?", "expect": [{"name": "weather", "arguments": {"city": "Oslo"}}]},
    {"id": "time", "prompt": "What time is it?", "expect": "clock"},
    {"id": "hello", "prompt": "Hello!", "expect": []},
]
RIGHT = {"Rain in Oslo?": ["weather"], "What time is it?": ["clock"], "Hello!": []}


def calls_for(prompt, offered):
    """Right, unless `climate` is there to be mistaken for `weather`."""
    names = ["climate" if name == "weather" and "climate" in offered else name for name in RIGHT[prompt]]
    return [{"name": name, "arguments": {} if name == "clock" else {"city": "Oslo"}} for name in names]


class Agent:
    """Keeps the tools that it was given, by name."""

    def __init__(self):
        self.offers = []

    def __call__(self, prompt, tools=None):
        self.offers.append(tools and {one["function"]["name"]: one["function"] for one in tools})
        return calls_for(prompt, self.offers[-1] or ())


@pytest.fixture
def agent():
    return Agent()


@pytest.fixture
def model(api, write, monkeypatch):  # noqa: F811
    def answer(request):
        calls = calls_for(request.messages[-1].text, request.tools or ())
        made = tuple(Call("id_1", call["name"], json.dumps(call["arguments"])) for call in calls)
        return Message("assistant", "" if made else "Hi.", made)

    api.answer = answer
    monkeypatch.setenv("OPENAI_BASE_URL", f"{api.url}/v1")
    return api


@pytest.fixture
def suite(write):
    def save(**keys):
        write("evals/decoys.json", json.dumps(DECOYS))
        return write("evals/suite.yaml", json.dumps({"cases": CASES, "tools": TOOLS, "model": "m"} | keys, indent=1))

    return save


@pytest.mark.parametrize("format", api_clients())
def test_every_change_reaches_every_format_and_replays(model, suite, format):
    path = suite(
        toolsets={"small": {"without": ["search"]}},
        descriptions={"new": {"weather.city": "A town.", "tides": "Ebb and flow."}},
        distractors={"two": {"tools": "decoys.json", "count": 2}},
        shuffle=1,
    )
    live = harness.score(path, format=format, base_url=model.url, cassettes="tapes", record="all", concurrency=1)
    offered = model.seen[0].request.tools
    assert list(offered) == ["weather", "tides", "clock", "climate"]  # recordings rely on this very order
    assert offered["weather"].parameters["properties"]["city"] == TEXT | {"description": "A town."}
    assert (offered["weather"].description, offered["tides"].description) == (WEATHER["description"], "Ebb and flow.")
    replayed = harness.score(path, cassettes="tapes")
    assert len(model.seen) == 3 and set(live.variant) == {"small/new/two"}
    assert list(live.reason) == list(replayed.reason) == ["wrong tool", "", ""]
    with pytest.raises(harness.UsageError, match="--record stale"):
        harness.score(path, cassettes="tapes", shuffle=2)


def test_each_case_has_an_order_of_its_own_in_every_shard_and_repeat(agent):
    def orders(**options):
        agent.offers.clear()
        harness.score(CASES, agent=agent, tools=[*TOOLS, *DECOYS], **options)
        return [tuple(offer) for offer in agent.offers]

    whole = orders(shuffle=0)
    assert len({*whole, *orders(shuffle=1), *orders()}) == 7
    assert orders(shuffle=0, shard="2/3", repeats=2) == [whole[1], whole[1]]


def test_flags_make_variants_with_names(cli, model, suite, write):
    write("policy.md", "Be kind.\n")
    flags = ["--system-file", "none", "--system-file", "policy.md", "--shuffle", "none", "--shuffle", 0]
    flags += ["--toolset", write("v2.json", json.dumps(TOOLS[:2]))]
    path = suite(descriptions={"own": {"search": "The toolset lacks it."}})
    done = cli("score", path, *flags, "--distractors", "evals/decoys.json", "--concurrency", 1, "--json")
    names = [f"{system}/v2/own/{order}" for system in ("none", "policy") for order in ("unshuffled", "shuffle-0")]
    assert list(done.json["variants"]) == names
    first, last = model.seen[0].request, model.seen[-1].request
    assert list(first.tools) == ["weather", "clock", "climate", "tides", "pollen"]
    assert (len(first.messages), last.messages[0].text) == (1, "Be kind.\n")


def test_a_case_is_left_out_where_its_tool_is_not_offered(cli, model, suite):
    path = suite(toolsets={"all": None, "few": ["search", "weather"]})
    done = cli("score", path, "--out", "run", "--markdown", "run.md", "--min-accuracy", 1)
    note = "left out, for want of a tool that they expect (1): time"
    assert done.returncode == 0 and note in done.stdout and note in Path("run.md").read_text()
    assert sorted(len(seen.request.tools) for seen in model.seen) == [2, 2, 3, 3, 3]
    with pytest.warns(UserWarning, match="few: left out"):
        again = harness.score(path, outputs="run")
    assert again.attrs["variants"]["few"]["left_out"] == again.attrs["comparisons"][0]["only_in_base"] == ["time"]


def test_only_the_answers_that_a_toolset_makes_possible_count(agent):
    case = CASES[0] | {"also_accept": [[{"name": "climate"}], []]}
    toolsets = {"old": None, "renamed": DECOYS, "empty": []}
    frame = harness.score([case], agent=agent, tools=TOOLS, toolsets=toolsets)
    assert list(frame.reason) == ["", "", "needless call"]
    assert list(frame.expected)[1:] == ["climate() or no call", "no call"]
    assert agent.offers[-1] == []


def test_saved_outputs_are_graded_by_the_schemas_of_the_toolset_that_they_name():
    toolsets = {"loose": None, "loose/strict": [tool("weather", city={"enum": ["Rome"]})]}
    names = ["org/model/loose", "org/model/loose/strict/shuffle-1", "other"]
    rows = [{"id": "rain", "variant": name, "tool_calls": calls_for("Rain in Oslo?", ())} for name in names]
    with pytest.warns(UserWarning, match="'other' names no toolset"):
        frame = harness.score(CASES[:1], outputs=rows, tools=TOOLS, toolsets=toolsets)
    assert list(frame.reason) == ["", "invalid arguments", ""]


def test_a_case_with_tools_of_its_own_gets_no_others_from_a_toolset(agent):
    cases = [CASES[2] | {"tools": ["clock", "search"]}, CASES[2] | {"id": "own", "tools": [tool("tides")]}]
    harness.score(cases, agent=agent, tools=TOOLS, toolsets={"v2": [WEATHER, tool("clock") | {"description": "New."}]})
    assert [{name: one["description"] for name, one in offer.items()} for offer in agent.offers] == [
        {"clock": "New."},
        {"tides": "About tides."},
    ]


def test_the_tools_of_other_cases_can_be_distractors(agent):
    frame = harness.score([CASES[1] | {"tools": ["clock"]}], agent=agent, tools=TOOLS, distractors=TOOLS)
    assert list(agent.offers[0]) == ["clock", "weather", "search"]
    assert frame.attrs["variants"]["default"]["distracted"] == 0


def test_a_path_passes_through_arrays_unions_and_references(agent):
    address = {"type": "object", "properties": {"zip": TEXT | {"description": "Old."}}}
    line = {"type": "object", "properties": {"a.b": TEXT, "parts": {"items": {"$ref": "#/$defs/Line"}}}}
    order = tool(
        "shop.order",
        billing={"$ref": "#/$defs/Address"},
        shipping={"anyOf": [{"$ref": "#/$defs/Address"}, {"type": "null"}]},
        lines={"type": "array", "items": {"$ref": "#/$defs/Line"}},
        size={"$ref": "#/$defs/Size"},
    )
    order["parameters"]["$defs"] = {"Address": address, "Line": line, "Size": {"enum": [1], "description": "Old."}}
    texts = {"shipping.zip": "Zip.", "lines[].parts.a.b": "Part.", "size": "Size."}
    descriptions = {"new": {f"shop.order.{path}": text for path, text in texts.items()}, "old": None}
    harness.score(CASES[2:], agent=agent, tools=[order], descriptions=descriptions)
    new, old = (offer["shop.order"]["parameters"] for offer in agent.offers)
    assert old == order["parameters"]
    assert new["properties"]["shipping"]["anyOf"][0]["properties"]["zip"] == TEXT | {"description": "Zip."}
    outer = new["properties"]["lines"]["items"]["properties"]
    assert (outer["a.b"], outer["parts"]["items"]["properties"]["a.b"]) == (TEXT, TEXT | {"description": "Part."})
    assert new["$defs"] == {"Address": address, "Line": line, "Size": {"enum": [1], "description": "Size."}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"toolsets": {"a": ["wether"]}}, "toolsets.a: unknown tool 'wether'; did you mean 'weather'?"),
        ({"toolsets": {"a": {"without": ["clok"]}}}, "toolsets.a: unknown tool 'clok'"),
        ({"toolsets": {"a": {"witout": ["clock"]}}}, "did you mean 'without'?"),
        ({"toolsets": {"a": "clock"}}, "write [clock]"),
        ({"toolsets": {"a": "v2.json"}}, "toolsets.a: evals/v2.json: No such file"),
        ({"toolsets": {"a": ["search"]}, "cases": CASES[:2]}, "toolsets.a: every case expects a tool"),
        ({"toolsets": {"a": None}, "cases": [CASES[2], CASES[1] | {"expect": "clok"}]}, "case time: expects a tool"),
        ({"toolsets": {"a": None}, "cases": [CASES[1] | {"expect": "clok"}]}, "did you mean 'clock'?"),
        (
            {"toolsets": {"a": None}, "cases": [CASES[0] | {"expect": {"name": "weather", "arguments": {"citty": 1}}}]},
            "did you mean 'city'?",
        ),
        ({"descriptions": {"a": {"wether.city": ""}}}, "descriptions.a: unknown tool 'wether'"),
        ({"descriptions": {"a": {"weather.cty": ""}}}, "weather: unknown parameter 'cty'; did you mean 'city'?"),
        ({"descriptions": {"a": {"weather.city.name": ""}}}, "unknown parameter 'name'"),
        ({"distractors": [tool("weather")]}, "the distractor 'weather' has the name of a real tool"),
        ({"distractors": [WEATHER]}, "adds nothing"),
        ({"distractors": {"a": {"tools": "decoys.json", "count": 4}}}, "distractors.a: count must be from 0 to 3"),
        ({"distractors": {"tools": "decoys.json", "count": 2}}, "distractors.count"),
        ({"shuffle": True}, "shuffle"),
        ({"system_file": "policy.md"}, "system_file: evals/policy.md: No such file"),
        ({"system_file": "decoys.json", "system": "Hi."}, "cannot stand beside `system`"),
        ({"system": {"a": None, "a/b": None}, "descriptions": {"b/c": {}, "c": {}}}, "would be named 'a/b/c'"),
    ],
)
def test_a_mistake_is_refused_before_any_request(cli, model, suite, keys, message):
    done = cli("score", suite(**keys))
    assert (done.returncode, model.seen) == (2, [])
    assert "evals/suite.yaml" in done.stderr and message in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"toolsets": ["clock"]}, "toolsets: must be a table"),
        ({"toolsets": {"a": {"without": None}}}, "toolsets.a: "),
        ({"descriptions": {"a": {"clock": {"description": "New."}}}}, "TOOL.PARAMETER"),
        ({"shuffle": "yes"}, "must be a seed"),
        ({"system": Path("policy.md")}, "use system_file"),
        ({"shuffle": 1, "agent": lambda prompt: []}, "the agent has no parameter `tools`"),
        ({"distractors": DECOYS, "tools": None}, "give --tools"),
    ],
)
def test_a_wrong_keyword_is_refused(agent, options, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.score(CASES, **{"agent": agent, "tools": TOOLS} | options)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_system_file_is_found_beside_the_suite_and_a_flag_replaces_it(cli, model, suite, write):
    write("evals/policy.md", "Be kind.")
    path = suite(cases=CASES[2:], system={"terse": "Be brief."}, system_file={"kind": "policy.md"})
    done = cli("score", path, "--concurrency", 1, "--json")
    assert list(done.json["variants"]) == ["terse", "kind"]
    assert cli("score", path, "--system", "See notes.md").returncode == 0
    assert [seen.request.messages[0].text for seen in model.seen] == ["Be brief.", "Be kind.", "See notes.md"]


def test_a_files_name_as_the_system_prompt_is_sent_with_a_warning(cli, model, suite, write):
    write("evals/the rules", "Be kind.")
    path = suite(cases=CASES[2:], system="the rules")
    with pytest.warns(UserWarning, match="suite.yaml: system: 'the rules' looks like a file's name"):
        harness.score(path)
    done = cli("score", path, "--system", "policy.md", warm=True)
    (line,) = done.stderr.splitlines()
    assert line.startswith("harness score: warning: system: 'policy.md'") and "--system-file" in line
    assert [seen.request.messages[0].text for seen in model.seen] == ["the rules", "policy.md"]


def test_confused_pairs_show_the_variants_descriptions_everywhere(cli, model, suite):
    wording = "<b>Sky</b> | sk-proj-" + "a1B2" * 10
    path = suite(descriptions={"vague": {"weather": wording}}, distractors={"alone": None, "decoys": "decoys.json"})
    done = cli("score", path, "--repeats", 2, "--out", "run", "--html", "run.html", "--markdown", "run.md")
    alone, decoys = json.loads(Path("run/summary.json").read_text())["variants"].values()
    assert (alone["confused"], alone["distracted"], decoys["distracted"]) == ([], None, 2)
    assert decoys["confusion"]["weather"] == {"climate": 2}
    (pair,) = decoys["confused"]
    assert pair.pop("expected_description").startswith("<b>Sky</b> | ")
    assert pair == {
        "expected": "weather",
        "called": "climate",
        "times": 2,
        "cases": 1,
        "called_description": "About climate.",
        "is_distractor": True,
        "prompts": [{"case": "rain", "prompt": "Rain in Oslo?", "times": 2}],
    }
    page = Path("run.html").read_text().partition('id="confused"')[2].partition("</section>")[0]
    row = next(line for line in Path("run.md").read_text().splitlines() if "Sky" in line)
    for shown in (done.stdout, page, row):
        assert all(text in shown for text in ("Sky", "About climate.", "Rain in Oslo?", "distractor"))
    assert "<b>" not in page and r"\|" in row
    assert not any("a1B2" in path.read_text() for path in [*Path().glob("run.*"), *Path("run").iterdir()])


def test_merged_shards_give_the_pairs_of_a_whole_run(cli, model, suite):
    path = suite(toolsets={"all": None, "few": ["weather"]}, distractors="decoys.json", shuffle=3)
    cli("score", path, "--out", "whole", "--cassettes", "tapes", "--record", "all")
    for part in (1, 2, 3):
        assert cli("score", path, "--shard", f"{part}/3", "--out", part, "--cassettes", "tapes").returncode == 0
    merged = cli("score", path, "--outputs", 2, "--outputs", 1, "--outputs", 3, "--json")
    whole = cli("score", path, "--cassettes", "tapes", "--json")
    assert merged.json["variants"] == whole.json["variants"] and whole.json["variants"]["few"]["confused"]


def test_an_agents_pairs_have_the_descriptions_that_it_sent(model):
    from openai import OpenAI

    def own_tools(prompt):
        tools = [{"type": "function", "function": one | {"description": "Its own."}} for one in [WEATHER, *DECOYS]]
        client = OpenAI(api_key="unused")
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": prompt}], tools=tools)

    live = harness.score(CASES[:1], agent=own_tools, tools=TOOLS, out="run")
    for frame in (live, harness.score(CASES[:1], outputs="run")):
        (pair,) = frame.attrs["variants"]["default"]["confused"]
        assert (pair["expected_description"], pair["called_description"]) == ("Its own.", "Its own.")


def test_a_scenario_file_has_variants_too(model, write):
    from openai import OpenAI

    def agent(prompt, tools, system):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        OpenAI(api_key="unused").chat.completions.create(model="m", messages=messages, tools=tools)

    def answer(request):
        names = [name for name in ("clock", "tides") if name in request.tools]
        return Message("assistant", "", tuple(Call(f"id_{name}", name, "{}") for name in names))

    model.answer = answer
    write("evals/policy.md", "Be kind.")
    keys = {"tools": TOOLS, "system_file": "policy.md", "shuffle": 1, "distractors": {"no": None, "yes": DECOYS}}
    scenario = {"name": "time", "turns": [{"user": "Time?"}], "expect": {"calls": ["clock"], "at_least": True}}
    path = write("evals/a.scenario.yaml", json.dumps({"agent": "unused:agent", "score": keys, "scenarios": [scenario]}))
    frame = harness.score(path, agent=agent)
    assert frame.right_tools.all() and model.seen[0].request.messages[0].text == "Be kind."
    assert {name: one["distracted"] for name, one in frame.attrs["variants"].items()} == {"no": None, "yes": 1}
