"""The probes in their order, and every problem that one can find, with its likely fix."""

from dataclasses import dataclass
from typing import NamedTuple

from harness.base.errors import AGENT_WRONG, PASSED, PROVIDER_FAILED
from harness.base.jsonvalues import JsonObject

PROBE_NAMES = ("reachable", "key", "model", "tool-call", "parallel-calls", "streaming", "uses-result")


class EndpointProblem(NamedTuple):
    exit_code: int
    fix: str


_HOW_TO_ENABLE_TOOLS = (
    "vLLM needs --enable-auto-tool-choice and the model's own --tool-call-parser, llama.cpp needs --jinja, "
    "and Ollama needs a model whose template has tools"
)
PROBLEMS = {
    "unreachable": EndpointProblem(
        PROVIDER_FAILED, "check OPENAI_BASE_URL, that the server runs, and any proxy setting"
    ),
    "timeout": EndpointProblem(PROVIDER_FAILED, "a local model may still be loading; try again, or raise --timeout"),
    "wrong-url": EndpointProblem(
        PROVIDER_FAILED, "OPENAI_BASE_URL is the part before /chat/completions, and usually ends in /v1"
    ),
    "key-refused": EndpointProblem(
        PROVIDER_FAILED, "set OPENAI_API_KEY to a key of this provider that may use this model"
    ),
    "unknown-model": EndpointProblem(
        PROVIDER_FAILED, "set OPENAI_MODEL to a model that the server has, or pull this one"
    ),
    "rate-limited": EndpointProblem(PROVIDER_FAILED, "wait and try again, or check the account's quota and balance"),
    "server-error": EndpointProblem(PROVIDER_FAILED, "try again, and read the server's log"),
    "no-tool-support": EndpointProblem(
        AGENT_WRONG, f"use a model that supports tools, or switch them on: {_HOW_TO_ENABLE_TOOLS}"
    ),
    "leaked-call": EndpointProblem(
        AGENT_WRONG, f"the model writes calls, but the server does not parse them: {_HOW_TO_ENABLE_TOOLS}"
    ),
    "bad-call": EndpointProblem(
        AGENT_WRONG, "check that the server's tool-call parser fits the model, or use a larger model"
    ),
    "bad-ids": EndpointProblem(PASSED, "have your agent make up an id for such a call, and use it for the result too"),
    "one-at-a-time": EndpointProblem(PASSED, "nothing breaks, but expect one request for each call"),
    "no-streaming": EndpointProblem(AGENT_WRONG, "update the server, or do not stream requests that offer tools"),
    "result-refused": EndpointProblem(AGENT_WRONG, "the server or its chat template must accept the `tool` role"),
    "result-ignored": EndpointProblem(
        AGENT_WRONG, "check that the chat template shows `tool` messages, or use a larger model"
    ),
}


@dataclass(frozen=True)
class ProbeResult:
    name: str
    passed: bool | None
    """None where an earlier failure left it unknown."""
    message: str
    problem: str | None = None

    @property
    def exit_code(self) -> int:
        return PROBLEMS[self.problem].exit_code if self.problem else PASSED

    def to_json(self) -> JsonObject:
        hint = PROBLEMS[self.problem].fix if self.problem else None
        return {
            "name": self.name,
            "passed": self.passed,
            "message": self.message,
            "problem": self.problem,
            "hint": hint,
        }

    def __str__(self) -> str:
        if not self.problem:
            label = "ok" if self.passed else "skip"
            return f"{label:<5} {self.name:<15} {self.message}"
        label = "warn" if self.exit_code == PASSED else "FAIL"
        line = f"{label:<5} {self.name:<15} {self.problem}: {self.message}"
        return f"{line}\n{'':<22}hint: {PROBLEMS[self.problem].fix}"


class Diagnosis(Exception):
    """Ends a probe with one of PROBLEMS."""

    def __init__(self, problem: str, message: str) -> None:
        super().__init__(problem, message)
        self.problem = problem
        self.message = message
