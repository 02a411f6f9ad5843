"""The examination: a few small requests, each of which adds one thing to those before it."""

import re
from collections.abc import Callable, Iterator

from harness.base.text import count
from harness.checks.trace import Trace
from harness.checks.verdict import judge
from harness.doctor.client import Answer, Client
from harness.doctor.problems import NAMES, Check, Diagnosis
from harness.model.endpoint import Endpoint
from harness.trace.messages import Message, Result, ToolSpec

_WEATHER = ToolSpec(
    "get_weather",
    "Get the current weather in one city.",
    {"type": "object", "properties": {"city": {"type": "string", "description": "The city"}}, "required": ["city"]},
)
_ONE_CITY = Message("user", "What is the weather in Paris right now?")
_TWO_CITIES = Message("user", "What is the weather in Paris and in Tokyo right now?")
_INSIST = " You must call the get_weather tool, with just the name of the city."
_RESULT = '{"temperature_celsius": 38}'
_RESULT_USED = re.compile(r"\b38(?!\d)|thirty.eight", re.IGNORECASE)
_CITY_ASKED_FOR = re.compile(r"(?:paris|tokyo)\b", re.IGNORECASE)

_FAILS_AT = {"unreachable": 0, "timeout": 0, "wrong-url": 0, "key-refused": 1}
"""Which of the first three checks a problem with the first request fails. Any other fails the third."""


def examine(endpoint: Endpoint, timeout: float) -> list[Check]:
    """One Check for each of NAMES."""
    from openai import DefaultHttpxClient  # so that proxies and certificates work as they do for the user's agent

    with DefaultHttpxClient(timeout=timeout, follow_redirects=False) as http:
        done = {check.name: check for check in _checks(Client(endpoint, http, timeout))}
    return [done.get(name) or Check(name, None, "not known") for name in NAMES]


def _checks(client: Client) -> Iterator[Check]:
    yield from (basics := _basics(client))
    if not all(check.passed for check in basics):
        return
    try:
        first = _calls_for(client, _ONE_CITY, "no-tool-support")
    except Diagnosis as diagnosis:
        yield _failed("tool-call", diagnosis)
        return
    yield _check("tool-call", lambda: _describe_calls(client, first.message))
    yield _check("parallel-calls", lambda: _parallel_calls(client))
    yield _check("streaming", lambda: _streaming(client))
    yield _check("uses-result", lambda: _uses_result(client, first.message))


def _check(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name, True, probe())
    except Diagnosis as diagnosis:
        return _failed(name, diagnosis)


def _failed(name: str, diagnosis: Diagnosis) -> Check:
    return Check(name, False, diagnosis.message, diagnosis.problem)


def _basics(client: Client) -> list[Check]:
    passed = [
        Check("reachable", True, "the server answers"),
        Check("key", True, "accepted" if client.endpoint.key else "none is needed"),
        Check("model", True, "answers a request without tools"),
    ]
    try:
        client.ask([Message("user", "Reply with the one word: ready")], [], refusal="server-error")
    except Diagnosis as diagnosis:
        position = _FAILS_AT.get(diagnosis.problem, 2)
        known = position if diagnosis.problem == "unknown-model" else min(position, 1)  # a 503 says nothing of the key
        return [*passed[:known], _failed(NAMES[position], diagnosis)]
    return passed


def _calls_for(client: Client, question: Message, problem: str, *, stream: bool = False) -> Answer:
    """A reply that holds valid calls. `problem` is the diagnosis if it is refused or holds none."""
    answer = client.ask([question], [_WEATHER], refusal=problem, stream=stream)
    fault = _fault_in(client, answer, problem)
    if fault and fault.problem != "leaked-call":  # one slip may be the model's, and says nothing of the server
        answer = client.ask([Message("user", question.text + _INSIST)], [_WEATHER], refusal=problem, stream=stream)
        fault = _fault_in(client, answer, problem)
    if fault:
        raise fault
    return answer


def _fault_in(client: Client, answer: Answer, problem: str) -> Diagnosis | None:
    message, quote = answer.message, client.endpoint.quote
    broken = {found.rule for found in judge(Trace([answer.exchange]))}
    if "leaked-call" in broken:
        return Diagnosis("leaked-call", f"the call arrived as text: {quote(message.text)}")
    if not message.calls:
        return Diagnosis(problem, f"the tools were accepted, but no call came: {quote(message.text) or '(no text)'}")
    if broken & {"unknown-tool", "malformed-arguments", "invalid-arguments"}:
        return Diagnosis("bad-call", f"does not fit the tool that was offered: {_spelt(client, message)}")
    if not all(_CITY_ASKED_FOR.match(str((call.arguments or {}).get("city"))) for call in message.calls):
        return Diagnosis("bad-call", f"holds no city that was asked for: {_spelt(client, message)}")
    return None


def _spelt(client: Client, message: Message) -> str:
    return client.endpoint.quote(", ".join(f"{call.name}({call.raw_arguments})" for call in message.calls))


def _describe_calls(client: Client, message: Message) -> str:
    ids = [call.id for call in message.calls]
    if not all(ids) or len(set(ids)) < len(ids):
        raise Diagnosis("bad-ids", f"an id is {'repeated' if all(ids) else 'empty'} in {_spelt(client, message)}")
    return _spelt(client, message)


def _parallel_calls(client: Client) -> str:
    message = _calls_for(client, _TWO_CITIES, "one-at-a-time").message
    if len(message.calls) < 2:
        raise Diagnosis("one-at-a-time", f"asked for two cities, it made one call: {_spelt(client, message)}")
    return f"{count(len(message.calls), 'call')} in one reply: {_describe_calls(client, message)}"


def _streaming(client: Client) -> str:
    answer = _calls_for(client, _ONE_CITY, "no-streaming", stream=True)
    if not answer.streamed:
        raise Diagnosis("no-streaming", "a stream was asked for, and one JSON body came")
    return _describe_calls(client, answer.message)


def _uses_result(client: Client, batch: Message) -> str:
    for number, call in enumerate(batch.calls):
        call.id = call.id or f"call{number:05}"  # as a sound agent would
    results = [Message("tool", result=Result(call.id, _RESULT)) for call in batch.calls]
    message = client.ask([_ONE_CITY, batch, *results], [_WEATHER], refusal="result-refused").message
    if not _RESULT_USED.search(message.text):
        did = f"called again: {_spelt(client, message)}" if message.calls else f"said: {message.text}"
        raise Diagnosis("result-ignored", client.endpoint.quote(f"told {_RESULT}, the model {did}"))
    return client.endpoint.quote(message.text)
