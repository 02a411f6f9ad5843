"""Logged conversations as selection cases: one for each user turn, with the model's first reply as the answer."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import Redactor, credentials_in, redacted_value
from harness.checks.matching.loading import with_matchers_escaped
from harness.checks.rules.arguments import problem_with
from harness.importing.conversations import LoggedConversation, LoggedReply, LoggedTurn
from harness.importing.scenarios import PLACEHOLDER_RESULT
from harness.importing.yaml_text import yaml_text
from harness.trace.messages import Message, Result
from harness.trace.steps import Step
from harness.wire import write_chat_request
from harness.wire.prompts import arguments_as_object

UNREVIEWED = "unreviewed"
_SUFFIXES = (".jsonl", ".json", ".yaml", ".yml", ".csv")
_COLUMNS = ("id", "prompt", "expect", "also_accept", "tags", "history", "tools")


@dataclass
class ImportedCases:
    redact: Redactor
    by_id: dict[str, JsonObject] = field(default_factory=dict)
    duplicates: int = 0
    bad_calls: int = 0
    """The turns that were left out, since the model's call cannot be a right answer."""

    def add(self, conversation: LoggedConversation) -> None:
        """Where the same question got another answer, the case accepts both until somebody reviews it."""
        for case in self._cases_in(conversation):
            question = json.dumps([case.get("history"), case["prompt"].split(), case.get("tools")], sort_keys=True)
            case = {"id": sha256(question.encode()).hexdigest()[:12]} | case
            first = self.by_id.setdefault(case["id"], case)
            if first is not case:
                self.duplicates += 1
                if case["expect"] not in [first["expect"], *first.get("also_accept", [])]:
                    first.setdefault("also_accept", []).append(case["expect"])

    def _cases_in(self, conversation: LoggedConversation) -> Iterator[JsonObject]:
        opening = [Message("system", conversation.system), Message("assistant", conversation.greeting)]
        messages = [message for message in opening if message.text]
        starts = []
        for turn in conversation.turns:
            starts.append(len(messages))
            messages.append(Message("user", turn.user))
            for reply in turn.replies:
                messages += _messages_of(reply, len(messages))
        history = write_chat_request(messages, [], "")["messages"]
        redact = self.redact.knowing(credentials_in(history))
        history = redacted_value(history, redact)
        for turn, start in zip(conversation.turns, starts, strict=True):
            if any(map(problem_with, turn.replies[0].steps)):
                self.bad_calls += 1
            elif turn.user.strip():
                yield _case(turn, history[start]["content"], history[:start], redact)


def _case(turn: LoggedTurn, prompt: str, history: list[JsonObject], redact: Redactor) -> JsonObject:
    expect = [_expected_call(step, redact) for step in turn.replies[0].steps]
    case = {"prompt": prompt, "expect": expect, "tags": [UNREVIEWED]}
    if history:
        case["history"] = history
    if turn.tools:
        case["tools"] = redacted_value(write_chat_request([], turn.tools.values(), "")["tools"], redact)
    return case


def _expected_call(step: Step, redact: Redactor) -> JsonObject:
    """The arguments of an answer tool are not expected, since a model would word its answer differently."""
    arguments = {} if step.is_final_answer else redacted_value(arguments_as_object(step.call), redact)
    return {"name": step.call.name, "arguments": with_matchers_escaped(arguments)}


def _messages_of(reply: LoggedReply, position: int) -> list[Message]:
    """Each call gets a new id and exactly one result, so that no fault of the log's gets the history refused."""
    calls, results = [], []
    for number, step in enumerate(reply.steps, position):
        call, arguments = step.call, step.call.arguments
        text = call.raw_arguments if arguments is None else json.dumps(arguments, ensure_ascii=False)
        calls.append(replace(call, id=f"call_{number:04}", raw_arguments=text))
        told = step.result.text if step.result else PLACEHOLDER_RESULT
        results.append(Message("tool", result=Result(calls[-1].id, told)))
    return [Message("assistant", reply.text, tuple(calls)), *results]


def check_cases_file(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"{path}: the name of a file of cases ends in one of {', '.join(_SUFFIXES)}")
    if path.exists() or path.is_symlink():
        raise UsageError(f"{path}: is there already, and import overwrites nothing; name another file")


def cases_text(cases: list[JsonObject], path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix == ".jsonl":
        return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    if suffix == ".csv":
        return _csv_text(cases)
    document = _as_suite(cases)
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n" if suffix == ".json" else yaml_text(document)


def _as_suite(cases: list[JsonObject]) -> Json:
    """The tools and the system prompt stand once where all cases share them, and can then be varied."""
    shared: JsonObject = {}
    tools, opening = cases[0].get("tools"), cases[0].get("history", [])[:1]
    if tools and all(case.get("tools") == tools for case in cases):
        shared["tools"] = tools
        cases = [case | {"tools": None} for case in cases]
    if opening and opening[0]["role"] == "system" and all(case.get("history", [])[:1] == opening for case in cases):
        shared["system"] = opening[0]["content"]
        cases = [case | {"history": case["history"][1:] or None} for case in cases]
    cases = [{key: value for key, value in case.items() if value is not None} for case in cases]
    return {"cases": cases, **shared} if shared else cases


def _csv_text(cases: list[JsonObject]) -> str:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(_COLUMNS)
    table.writerows([_cell(case.get(column)) for column in _COLUMNS] for case in cases)
    return text.getvalue()


def _cell(value: Json) -> str:
    """A spreadsheet would run a prompt that begins like a formula, but not after a space."""
    if isinstance(value, str):
        return f" {value}" if value.startswith(("=", "+", "-", "@")) else value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
