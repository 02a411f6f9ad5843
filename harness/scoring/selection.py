"""What a variant's wrong choices show: the tools that it confused most, and its calls to distractors."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor, redacted_value
from harness.base.text import clip, count, some
from harness.checks.trace import Trace
from harness.scoring.figures import NO_CALL, pair_tools
from harness.scoring.records import Case, GradedSample
from harness.scoring.variants.offers import Offer

_MOST_PAIRS = 5
_MOST_PROMPTS = 10
_PAIRS_IN_A_TERMINAL = 2
_LINE_WIDTH = 150


def descriptions_sent(trace: Trace, case: Case) -> dict[str, str]:
    """Those of the expected and the called tools, as an agent's own requests had them."""
    names = {*case.key.grade([]).expected_tools, *(step.call.name for step in trace.asked)}
    offers = [exchange.request.tools or {} for exchange in trace.exchanges]
    return {name: tools[name].description for tools in offers for name in sorted(names & tools.keys())}


def keep_descriptions(results: Sequence[GradedSample], redact: Redactor) -> None:
    """A sample that confused two tools is saved with their descriptions, so scoring it again shows the same ones."""
    for result in results:
        known = result.sample.tool_descriptions or {}
        kept = {}
        for name in (name for pair in _confusions(result) for name in pair):
            tools = result.case.tools or {}
            tool = tools.get(name) or tools.get(name.replace(".", "_"))  # as BFCL's are offered
            if name in known:
                kept[name] = known[name]
            elif tool:
                kept[name] = tool.description
        result.sample.tool_descriptions = {name: redact(text) for name, text in kept.items()} or None


def selection_figures(
    results: Sequence[GradedSample], offer: Offer, cases: Sequence[Case], redact: Redactor
) -> JsonObject:
    """For the results of one variant. `cases` are all those of the run."""
    distracted = [
        one for one in results if any(call.name in offer.distractors.get(one.case.id, ()) for call in one.sample.calls)
    ]
    return {
        "confused": _confused_pairs(results, offer.distractors, redact),
        "distracted": len(distracted) if offer.distractors else None,
        "left_out": [case.id for case in cases if case.id not in offer.cases],
    }


def selection_lines(figures: JsonObject) -> Iterator[str]:
    """For a terminal: the first few pairs, each with one prompt."""
    yield from filter(None, [_left_out(figures), _distracted(figures)])
    for pair in figures["confused"][:_PAIRS_IN_A_TERMINAL]:
        called = f"the distractor {pair['called']}" if pair["is_distractor"] else pair["called"]
        yield _one_line(f"confused: {called} in place of {pair['expected']}, in {count(pair['cases'], 'case')}")
        for side in ("expected", "called"):
            if (text := pair[f"{side}_description"]) is not None:
                yield "  " + _one_line(f"{pair[side]}: {text or '(no description)'}")
        first = pair["prompts"][0]
        yield "  " + _one_line(f'as in {first["case"]}: "{first["prompt"]}"')


def selection_notes(variants: JsonObject) -> list[str]:
    """For a report."""
    notes = [(name, words(figures)) for name, figures in variants.items() for words in (_left_out, _distracted)]
    return [f"{name}: {note}." for name, note in notes if note]


def left_out_notes(variants: JsonObject) -> list[str]:
    return [f"{name}: {_left_out(figures)}" for name, figures in variants.items() if figures["left_out"]]


def _left_out(figures: JsonObject) -> str:
    cases = figures["left_out"]
    return f"left out, for want of a tool that they expect ({len(cases):,}): {some(cases)}" if cases else ""


def _distracted(figures: JsonObject) -> str:
    if figures["distracted"] is None:
        return ""
    return f"a distractor was called in {figures['distracted']:,} of {count(figures['samples'], 'sample')}"


def _confusions(result: GradedSample) -> list[tuple[str, str]]:
    """The cells of the confusion matrix in which one tool was called in place of another."""
    if result.right_tools or result.sample.rejected_call:
        return []
    pairs = pair_tools(result.expected_tools, result.called_tools)
    return [
        (expected, called) for expected, called in pairs if expected != called and NO_CALL not in (expected, called)
    ]


def _confused_pairs(
    results: Sequence[GradedSample], distractors: Mapping[str, Collection[str]], redact: Redactor
) -> list[JsonObject]:
    by_pair = defaultdict(list)
    for result in results:
        for pair in _confusions(result):
            by_pair[pair].append(result)
    most_first = sorted(by_pair, key=lambda pair: (-len(by_pair[pair]), pair))
    return [_confused_pair(*pair, by_pair[pair], distractors, redact) for pair in most_first[:_MOST_PAIRS]]


def _confused_pair(
    expected: str,
    called: str,
    results: Sequence[GradedSample],
    distractors: Mapping[str, Collection[str]],
    redact: Redactor,
) -> JsonObject:
    """Where cases define a tool differently, its description is that of the first prompt's case."""
    times = Counter(result.case.id for result in results)
    by_case = {result.case.id: result for result in results}
    worst = [by_case[case] for case, _ in times.most_common(_MOST_PROMPTS)]
    descriptions = worst[0].sample.tool_descriptions or {}
    return {
        "expected": expected,
        "called": called,
        "times": len(results),
        "cases": len(times),
        "expected_description": descriptions.get(expected),
        "called_description": descriptions.get(called),
        "is_distractor": called in distractors.get(worst[0].case.id, ()),
        "prompts": [
            {"case": one.case.id, "prompt": redacted_value(last_prompt(one.case), redact), "times": times[one.case.id]}
            for one in worst
        ],
    }


def last_prompt(case: Case) -> str:
    """A case that is all history has it there."""
    said = [message.text for message in case.messages if message.role == "user" and message.text]
    return said[-1] if said else ""


def _one_line(text: str) -> str:
    return clip(" ".join(text.split()), _LINE_WIDTH)
