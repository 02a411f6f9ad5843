"""Verdicts in words."""

from collections.abc import Callable, Iterator, Sequence
from textwrap import indent

from harness.base.text import clip, count, show
from harness.checks.findings import errors_in
from harness.checks.matching import describe
from harness.checks.trace import Trace
from harness.gauntlet.verdicts import Verdict
from harness.trace.messages import Message

_MARKS = {True: "pass", False: "FAIL", None: "n/a"}
_MOST_FINDINGS = 3
_MOST_MESSAGES = 12
_MOST_OUTPUT_LINES = 6


def report(verdicts: Sequence[Verdict], rerun: Callable[[str], str], *, with_traffic: bool) -> str:
    width = max(len(verdict.trial.name) for verdict in verdicts)
    blocks = ["\n".join(f"{_MARKS[each.passed]:<5} {each.trial.name:<{width}}  {_note(each)}" for each in verdicts)]
    failed = [verdict for verdict in verdicts if verdict.passed is False]
    basic = _broken(failed[0]) if failed and failed[0].trial.name == "plain-call" else set()
    alike = [verdict for verdict in failed[1:] if _broken(verdict) <= basic]
    for verdict in verdicts:
        if verdict.passed is False and verdict not in alike:
            findings = errors_in(verdict.findings)
            lines = [*map(str, findings[:_MOST_FINDINGS])]
            lines += [f"and {len(findings) - _MOST_FINDINGS} more"] * (len(findings) > _MOST_FINDINGS)
            lines += [explanation(verdict), f"rerun: {rerun(verdict.trial.name)}"]
            blocks.append(f"FAIL {verdict.trial.name}: {verdict.trial.summary}\n" + indent("\n".join(lines), "  "))
        if with_traffic and verdict.trace:
            blocks.append(
                f"The last request of {verdict.trial.name}:\n" + indent("\n".join(_traffic(verdict.trace)), "  ")
            )
    if alike:
        blocks.append(f"{count(len(alike), 'more trial')} failed in the way that plain-call did. Mend that first.")
    passed = sum(verdict.passed is True for verdict in verdicts)
    tally = f"{passed} passed, {len(failed)} failed, {len(verdicts) - passed - len(failed)} did not apply"
    return "\n\n".join([*blocks, tally])


def explanation(verdict: Verdict) -> str:
    """Why a failure matters and how to mend it, after what the agent printed or raised."""
    output = "\n".join(verdict.ending.output.splitlines()[-_MOST_OUTPUT_LINES:]) if verdict.ending else ""
    lines = [f"output:\n{indent(output, '  ')}"] if output else []
    return "\n".join([*lines, f"cause: {verdict.trial.cause}", f"fix:   {verdict.trial.fix}"])


def _note(verdict: Verdict) -> str:
    warnings = dict.fromkeys(found.rule for found in verdict.findings if found.severity == "warning")
    return verdict.reason or verdict.trial.summary + (f" (warning: {', '.join(warnings)})" if warnings else "")


def _broken(verdict: Verdict) -> set[str]:
    return {found.rule for found in errors_in(verdict.findings)}


def _traffic(trace: Trace) -> Iterator[str]:
    last = trace.exchanges[-1]
    for message in last.request.messages[-_MOST_MESSAGES:]:
        yield f"{message.path} {message.role}: {_content(message)}"
    if last.reply:
        yield f"reply: {last.reply.error or (last.reply.message and _content(last.reply.message))}"


def _content(message: Message) -> str:
    if message.result:
        return f"[{message.result.call_id}] {show(message.result.value)}"
    calls = [f"[{call.id}] {describe(call)}" for call in message.calls]
    return clip(" ".join([show(message.text)] * bool(message.text) + calls), 600)
