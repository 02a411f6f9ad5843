"""The results of trials, in words."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from textwrap import indent

from harness.base.text import clip, count, show
from harness.checks.findings import errors_in
from harness.checks.matching import describe
from harness.checks.trace import Trace
from harness.gauntlet.results import TrialResult
from harness.trace.messages import Message

_MARKS = {True: "pass", False: "FAIL", None: "n/a"}
_MOST_FINDINGS = 3
_MOST_MESSAGES = 12
_MOST_OUTPUT_LINES = 7


def report(results: Sequence[TrialResult], rerun: Callable[[str], str], *, with_traffic: bool) -> str:
    width = max(len(result.trial.name) for result in results)
    blocks = ["\n".join(f"{mark_of(each):<5} {each.trial.name:<{width}}  {_note(each)}" for each in results)]
    failed = [result for result in results if result.passed is False]
    basic = _broken(failed[0]) if failed and failed[0].trial.name == "plain-call" else set()
    alike = [result for result in failed[1:] if _broken(result) <= basic]
    for result in results:
        if result.passed is False and result not in alike:
            findings = errors_in(result.findings)
            lines = [*map(str, findings[:_MOST_FINDINGS])]
            if len(findings) > _MOST_FINDINGS:
                lines.append(f"and {len(findings) - _MOST_FINDINGS} more")
            lines += [explanation(result), f"rerun: {rerun(result.trial.name)}"]
            blocks.append(f"FAIL {result.trial.name}: {result.trial.summary}\n" + indent("\n".join(lines), "  "))
        if with_traffic and result.trace:
            blocks.append(
                f"The last request of {result.trial.name}:\n" + indent("\n".join(_traffic(result.trace)), "  ")
            )
    if alike:
        blocks.append(f"{count(len(alike), 'more trial')} failed in the way that plain-call did. Mend that first.")
    return "\n\n".join([*blocks, _tally(results)])


def mark_of(result: TrialResult) -> str:
    return "short" if result.is_unplayed and result.passed is None else _MARKS[result.passed]


def _tally(results: Sequence[TrialResult]) -> str:
    marks = Counter(map(mark_of, results))
    parts = [f"{marks['pass']} passed", f"{marks['FAIL']} failed", f"{marks['n/a']} did not apply"]
    if marks["short"]:
        parts.append(f"{marks['short']} not played out")
    if warnings := sum(len(_warnings(result)) for result in results):
        parts.append(count(warnings, "warning"))
    return ", ".join(parts)


def explanation(result: TrialResult) -> str:
    """Why a failure matters and how to fix it, after what the agent printed or raised."""
    output = "\n".join(result.ending.output.splitlines()[-_MOST_OUTPUT_LINES:]) if result.ending else ""
    lines = [f"output:\n{indent(output, '  ')}"] if output else []
    return "\n".join([*lines, f"cause: {result.trial.cause}", f"fix:   {result.trial.fix}"])


def _note(result: TrialResult) -> str:
    warnings = _warnings(result)
    return (result.reason or result.trial.summary) + (f" (warning: {', '.join(warnings)})" if warnings else "")


def _warnings(result: TrialResult) -> list[str]:
    return list(dict.fromkeys(found.rule for found in result.findings if found.severity == "warning"))


def _broken(result: TrialResult) -> set[str]:
    return {found.rule for found in errors_in(result.findings)}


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
    words = [show(message.text)] if message.text else []
    return clip(" ".join(words + calls), 600)
