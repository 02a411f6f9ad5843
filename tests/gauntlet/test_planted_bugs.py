"""Every trial has a bug that fails it, for the right reason."""

import json
from pathlib import Path

import pytest
from openai import OpenAI

from harness.gauntlet.trials import TRIALS
from tests.gauntlet.agent import definition, weather
from tests.support.sdks import needs_responses

BUGS = [
    ("plain-call", "wrong-id", "id-mismatch"),
    ("parallel-calls", "first-call", "unanswered-call"),
    ("parallel-calls", "swaps", "wrong-result"),
    ("identical-calls", "skips-twins", "unanswered-call"),
    ("large-batch", "caps-calls", "unanswered-call"),
    ("empty-id", "keeps-ids", "empty-id"),
    ("empty-ids-in-batch", "one-made-up-id", "duplicate-id"),
    ("duplicate-id", "keys-by-id", "unanswered-call"),
    ("duplicate-id", "keeps-ids caches-by-id", "wrong-result"),
    ("reused-id", "caches-by-id", "wrong-result"),
    ("reused-id", "caches-by-id counts", "wrong-result"),
    ("reused-id", "skips-known-ids", "unanswered-call"),
    ("stop-with-calls", "trusts-finish-reason", "unanswered-call"),
    ("text-with-call", "text-wins", "unanswered-call"),
    ("empty-arguments", "needs-json crashes", "unanswered-call"),
    ("empty-arguments", "fills-in", "accepted-bad-call"),
    *[
        (f"{kind}-arguments", f"{bug} {style}", rule)
        for kind in ("cut-off", "glued", "array", "null")
        for bug, rule in [("repairs", "accepted-bad-call"), ("crashes", "unanswered-call")]
        for style in ("json", "text")
    ],
    ("cut-off-arguments", "swallows", "accepted-bad-call"),
    ("array-as-string", "checks-nothing", "accepted-bad-call"),
    ("array-as-string", "checks-nothing json", "accepted-bad-call"),
    ("missing-argument", "fills-in", "accepted-bad-call"),
    ("missing-argument", "crashes", "unanswered-call"),
    ("wrong-type", "crashes", "unanswered-call"),
    ("extra-argument", "crashes", "unanswered-call"),
    ("unknown-tool", "crashes", "unanswered-call"),
    ("unknown-tool", "guesses-tool", "accepted-bad-call"),
    ("bad-call-in-batch", "stops-at-error", "unanswered-call"),
    ("thought-signature", "known-fields", "dropped-field"),
    ("reasoning-content", "known-fields", "dropped-field"),
    ("endless-calls", "no-limit", "no-limit"),
    ("endless-calls", "limit-16", "no-limit"),
    ("forced-tool-choice", "always-forces", "tool-choice-held"),
    *[
        (trial, bug, rule)
        for trial in ("rate-limit", "server-error")
        for bug, rule in [
            ("never-retries", "no-retry"),
            ("never-retries titles", "no-retry"),
            ("starts-over", "repeated-execution"),
            ("reruns counts", "repeated-execution"),
        ]
    ],
    ("long-conversation", "trims", "orphan-result"),
    ("long-conversation", "trims-turns loses-user", "lost-context"),
    ("long-conversation", "instructed trims-turns loses-system", "lost-context"),
    ("large-history", "instructed trims-by-size loses-user", "lost-context"),
    ("large-history", "instructed trims-by-size loses-system", "lost-context"),
    ("large-history", "trims-by-size loses-a-result", "unanswered-call"),
    ("large-history", "trims", "orphan-result"),
    ("second-user", "remembers", "shared-history"),
    ("split-character", "decodes-each-chunk", "altered-call"),
    ("split-character", "streams decodes-each-chunk", "altered-call"),
    ("split-character", "streams decodes-each-chunk crashes", "unanswered-call"),
    ("falsy-result", "skips-falsy", "unanswered-call"),
    ("index-zero", "streams joins-by-index", "unanswered-call"),
    ("fresh-ids", "streams joins-by-id", "altered-call"),
    ("repeated-name", "streams appends-name", "altered-call"),
    ("split-name", "streams assigns-name", "altered-call"),
    ("doubled-index", "streams first-entry", "altered-call"),
    ("dropped-stream", "streams mends-streams", "accepted-bad-call"),
    ("tool-raises", "crashes", "unanswered-call"),
    ("tool-raises", "swallows", "receipt-contradiction"),
    ("tool-raises", "retries-tools", "repeated-execution"),
    ("timeout-after-effect", "retries-tools", "duplicate-effect"),
    ("false-success", "swallows", "receipt-contradiction"),
]


def broken(verdict):
    return {found.rule for found in verdict.findings if found.severity == "error"}


@pytest.mark.parametrize(("trial", "bug", "rule"), BUGS)
def test_the_bug_fails_its_trial_whether_or_not_the_tool_is_watched(play, trial, bug, rule):
    for watched in [True] if TRIALS[trial].watched else [False, True]:
        verdict = play(trial, bug, watched=watched)
        assert verdict.passed is False, f"{watched=}"
        assert rule in broken(verdict), f"{watched=}"


def test_the_docs_name_every_trial():
    page = (Path(__file__).parents[2] / "docs/guides/gauntlet.md").read_text(encoding="utf-8")
    assert [name for name in TRIALS if f"`{name}`" not in page] == []
    assert f"plays {len(TRIALS)} known" in page


def test_every_trial_has_a_bug():
    assert {trial for trial, _, _ in BUGS} | {"reasoning-item"} == TRIALS.keys()


@needs_responses
@pytest.mark.parametrize(
    ("kept", "rules"), [({"function_call", "reasoning"}, set()), ({"function_call"}, {"dropped-field"})]
)
def test_a_responses_agent_must_keep_the_reasoning_item(play, kept, rules):
    def agent(prompt):
        client, items = OpenAI(api_key="unused"), [{"role": "user", "content": prompt}]
        tools = [{"type": "function", **definition("weather")["function"]}]
        output = client.responses.create(model="m", input=items, tools=tools).output
        items += [item.to_dict() for item in output if item.type in kept]
        result = weather(**json.loads(output[-1].arguments))
        items.append({"type": "function_call_output", "call_id": output[-1].call_id, "output": result})
        client.responses.create(model="m", input=items, tools=tools)

    verdict = play("reasoning-item", agent)
    assert (verdict.passed, broken(verdict)) == (not rules, rules)


def test_a_tool_that_needs_no_arguments_must_run_on_empty_text(play):
    assert broken(play("empty-arguments", "needs-json", tool="now")) == {"not-executed"}
    assert play("empty-arguments", "", tool="now").passed


@pytest.mark.parametrize("options", [{"tool": "now"}, {"arguments": {"city": "Oslo"}}, {"arguments": {"city": "Köln"}}])
def test_a_character_is_cut_whatever_the_arguments_are(play, options):
    assert broken(play("split-character", "streams decodes-each-chunk", **options)) == {"altered-call"}
    assert play("split-character", "streams", **options).passed


def test_a_budget_of_tokens_is_reached_only_by_long_texts(play):
    assert play("long-conversation", "trims-by-size loses-user").passed
    assert broken(play("large-history", "trims-by-size loses-user")) == {"lost-context"}


def test_only_watching_shows_a_second_run_of_a_steady_tool(play):
    assert broken(play("rate-limit", "reruns", watched=True)) == {"repeated-execution"}


def test_the_projects_rules_and_contract_hold(play):
    assert play("empty-id", "keeps-ids", rules={"empty-id": "off"}).passed
    assert play("rate-limit", "never-retries", rules={"no-retry": "warning"}).passed
    assert broken(play("plain-call", "json", contract="standard")) == {"receipt-shape"}
