"""What a case and its variant tell the user's agent beside the prompt."""

import inspect
from collections.abc import Mapping
from dataclasses import replace

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.runner.tasks import names_offered_by
from harness.scoring.records import Case
from harness.scoring.sampling.jobs import Job
from harness.wire import read_request
from harness.wire.asking import write_body
from harness.wire.client import Prompt


def keywords_for(job: Job, parameters: JsonObject, accepted: Mapping[str, inspect.Parameter]) -> JsonObject:
    """What the agent's signature asks for. What it must be told and cannot be is an error, never ignored."""
    request = _chat_request(job)
    given = {
        "history": request["messages"],
        "tools": request.get("tools"),
        "model": job.variant.model,
        "system": job.variant.system,
        "parameters": parameters,
    }
    told = {name for name, value in given.items() if value}
    if job.variant.changes_tools:
        if job.case.tools is None:
            raise UsageError(f"the variant {job.variant.name} changes the tools, which are not known; give --tools")
        given["tools"] = given["tools"] or []
        told.add("tools")
    named = {name: one for name, one in accepted.items() if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)}
    if not any(one.kind is one.VAR_KEYWORD for one in accepted.values()):
        for name in given:
            if name in told and name not in named and (name != "tools" or job.variant.changes_tools):
                raise UsageError(
                    f"the agent has no parameter `{name}`, which case {job.case.id} needs; add one to the agent, or "
                    f"score a function that takes the prompt and `{name}` and passes them on"
                )
    needed = {name for name, one in named.items() if one.default is one.empty}
    for name in sorted(needed - given.keys() - names_offered_by(job.case.task)):
        raise UsageError(f"the agent cannot be called with a prompt: missing a required argument: {name!r}")
    return {name: value for name, value in given.items() if name in told | needed}


def _chat_request(job: Job) -> JsonObject:
    """An agent gets the history and the tools as Chat Completions has them."""
    return write_body("chat", Prompt("", job.case.history, job.tools, read_from=job.case.history_format))


def as_given(job: Job) -> Case:
    """The case with its history as the agent gets it, in which calls from another format may have other ids."""
    return replace(job.case, history=read_request("chat", _chat_request(job)).messages)
