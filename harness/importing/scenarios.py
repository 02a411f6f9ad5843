"""A logged conversation as the text of a scenario file."""

import json
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from harness.base.files import safe_name
from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import Redactor, credentials_in, redacted_value
from harness.base.text import clip, printable
from harness.checks.findings import errors_in
from harness.checks.hand_offs import only_passes_control
from harness.checks.status import step_status
from harness.importing.conversations import LoggedConversation, LoggedReply, LoggedTurn
from harness.importing.results import stub_for
from harness.importing.tools import ToolGroup, groups_for
from harness.importing.yaml_text import yaml_text
from harness.settings import Settings
from harness.trace.steps import Step
from harness.trace.tools import tool_of

PLACEHOLDER_REPLY = "[placeholder: the log has no reply here]"
PLACEHOLDER_RESULT = "[placeholder: the log has no result here]"
NOT_STUBBED = "NOT STUBBED, so the real tools run: "
_NAME_LENGTH = 60
_MOST_FINDINGS = 10


@dataclass(frozen=True)
class ScenarioOptions:
    agent: str
    agent_code: Any
    """The agent's function, or the class that it is a method of."""
    tools: ToolGroup | None
    with_script: bool
    settings: Settings


class ImportedScenario(NamedTuple):
    file_name: str
    text: str
    not_stubbed: list[str]
    """The tools that it calls and that were not found, so that the real ones would run."""
    hides_arguments: bool
    groups: list[ToolGroup]


def scenario_from(conversation: LoggedConversation, options: ScenarioOptions) -> ImportedScenario:
    steps = [step for step in conversation.steps if _can_run(step)]
    groups = groups_for(_tools_named_in(conversation), options.agent, options.tools)
    tools = {name: tool for group in groups for name, tool in group.tools.items()}
    turns = [_turn(turn, conversation, tools, options) for turn in conversation.turns]
    watch = [{"tool": group.reference, "results": _results(steps, group, options)} for group in groups]

    redact = options.settings.redactor()
    redact = redact.knowing(credentials_in([turns, watch]))
    turns, watch = _redacted(turns, redact), _redacted(watch, redact)
    name = clip(printable(" ".join(turns[0]["user"].split())), _NAME_LENGTH) or "imported"
    scenario = {"name": name, "turns": turns} | ({"watch": watch} if watch else {})

    may_run = {step.call.name for step in steps if _needs_a_stub(step)}
    if not options.with_script:  # a real model may call any tool on offer
        may_run |= _tools_named_in(conversation) - {step.call.name for step in steps}
    not_stubbed = sorted(may_run - tools.keys())
    header = redact(_header(conversation, not_stubbed, options.with_script))
    text = header + yaml_text({"agent": options.agent, "scenarios": [scenario]})
    hides_arguments = any(redacted_value(step.call.arguments, redact) != step.call.arguments for step in steps)
    told = [redact(step.result.text) for step in steps if step.result]
    return ImportedScenario(_file_name(conversation, [turns, told]), text, not_stubbed, hides_arguments, groups)


def _turn(
    turn: LoggedTurn, conversation: LoggedConversation, tools: dict[str, Any], options: ScenarioOptions
) -> JsonObject:
    written: JsonObject = {"user": turn.user}
    steps = [step for reply in turn.replies for step in reply.steps]
    ran = [step.call.name for step in steps if not _waited_for_consent(step, options.settings)]
    if agreed := [name for name in dict.fromkeys(ran) if _needs_consent(name, tools, options.settings)]:
        written["consent"] = agreed
    if options.with_script:
        written["script"] = [_reply(reply, conversation) for reply in turn.replies]
        if not turn.replies[-1].ends_the_turn:
            written["script"].append({"say": PLACEHOLDER_REPLY})
    return written


def _reply(reply: LoggedReply, conversation: LoggedConversation) -> Json:
    if reply.steps and _is_react(reply.steps[0], conversation):
        call = reply.steps[0].call
        return {"say": f"{reply.text}\nAction: {call.name}\nAction Input: {call.raw_arguments}".lstrip()}
    ids_to_keep = _ids_to_keep(conversation)
    parts = [{"say": reply.text}] if reply.text or not reply.steps else []
    parts += [_call(step, ids_to_keep) for step in reply.steps]
    return parts if len(parts) > 1 else parts[0]


def _call(step: Step, ids_to_keep: set[str]) -> JsonObject:
    """Arguments that are not one JSON object are kept as the text that they were."""
    call = step.call
    written: JsonObject = {"name": call.name}
    if call.arguments is None or not call.raw_arguments.strip():
        written["arguments"] = call.raw_arguments
    elif call.arguments:
        written["arguments"] = call.arguments
    return written | ({"id": call.id} if call.id in ids_to_keep else {})


def _ids_to_keep(conversation: LoggedConversation) -> set[str]:
    """An empty or a repeated id may be the cause of the incident. Any other would only be noise."""
    if conversation.pairs_by_name:
        return set()
    uses = Counter(step.call.id for step in conversation.steps)
    return {call_id for call_id, times in uses.items() if times > 1 or not call_id}


def _is_react(step: Step, conversation: LoggedConversation) -> bool:
    prompts = conversation.system + conversation.turns[0].user
    return not (step.tools or step.call.id) and "Action Input" in prompts


def _results(steps: list[Step], group: ToolGroup, options: ScenarioOptions) -> list[JsonObject]:
    results = []
    for step in steps:
        name, result = step.call.name, step.result
        if name not in group.tools or _waited_for_consent(step, options.settings):
            continue
        arguments = {"arguments": step.call.arguments} if step.call.arguments else {}
        if result:
            outcome = stub_for(step, result, group.tools[name], options.agent_code)
        else:
            outcome = {"returns": PLACEHOLDER_RESULT}
        results.append({"name": name, **arguments, **outcome})
    return results


def _can_run(step: Step) -> bool:
    return step.call.arguments is not None or step.call.kind == "other"


def _needs_a_stub(step: Step) -> bool:
    """A tool that the model made up has no function, and a framework has its own for answers and hand-offs."""
    is_made_up = bool(step.tools) and tool_of(step.call, step.tools) is None
    return not (is_made_up or step.is_final_answer or (only_passes_control(step) and not step.call.arguments))


def _waited_for_consent(step: Step, settings: Settings) -> bool:
    """Whether an Executor did not run it, because the user had not agreed yet."""
    is_a_receipt = isinstance(step.receipt, dict) and "tool_name" in step.receipt
    return is_a_receipt and step_status(step, settings) == "pending"


def _needs_consent(name: str, tools: dict[str, Any], settings: Settings) -> bool:
    return bool(settings.policy_for(name).needs_consent or getattr(tools.get(name), "needs_consent", False))


def _tools_named_in(conversation: LoggedConversation) -> set[str]:
    offered = {name for turn in conversation.turns for name in turn.tools or ()}
    return offered | {step.call.name for step in conversation.steps}


def _redacted(value: Json, redact: Redactor) -> Json:
    """What the log said, but not the names that the scenario needs in order to run."""
    if isinstance(value, list):
        return [_redacted(item, redact) for item in value]
    if not isinstance(value, dict):
        return value
    from_the_log = ("user", "say", "arguments", "returns", "args")
    return {key: (redacted_value if key in from_the_log else _redacted)(item, redact) for key, item in value.items()}


def _header(conversation: LoggedConversation, not_stubbed: list[str], with_script: bool) -> str:
    place = f"line {conversation.line}" if conversation.line else f"transcript {conversation.index}"
    lines = [f"Imported from {Path(conversation.file).name}, {place}."]
    if errors := errors_in(conversation.findings):
        lines.append("The rules found this in the log:")
        lines += [f"  {found.rule}: {found.message}" for found in errors[:_MOST_FINDINGS]]
    if conversation.lacks_a_call:
        lines.append("The log lacks that result's call. Add the call and its turn, or the test may miss the bug.")
    if not_stubbed:
        lines.append(f"{NOT_STUBBED}{', '.join(not_stubbed)}")
    if not with_script:
        lines.append("There is no script. Say under `expect` what a model should do, and record it.")
    return "".join(f"# {printable(' '.join(line.splitlines()))}\n" for line in lines)


def _file_name(conversation: LoggedConversation, content: Json) -> str:
    """The digest keeps tomorrow's log of the same name apart from today's."""
    stem = Path(conversation.file).name.strip("<>.").partition(".")[0]
    digest = sha256(json.dumps(content).encode()).hexdigest()[:6]
    return f"{safe_name(stem)}-{conversation.index:03}-{digest}.scenario.yaml"
