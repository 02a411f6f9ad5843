"""A suite's coverage in words. Every report imports this, so it imports none of the measuring."""

from collections import defaultdict
from collections.abc import Iterator

from harness.base.jsonvalues import JsonObject
from harness.base.text import count

_SIDE_EFFECTS = {True: "yes", False: "no", None: "unknown"}
_MOST_TESTS = 20


def headline_of(summary: JsonObject) -> str:
    if not summary["total"]:
        return "No test offered or called a tool"
    tools = count(len(summary["tools"]), "tool")
    return f"{summary['percent']} covered: {_fraction(summary)} situations are tested, across {tools}"


def side_effects_in_words(tool: JsonObject) -> str:
    return _SIDE_EFFECTS[tool["side_effects"]]


def gaps_by_test(tool: JsonObject) -> dict[str, list[str]]:
    """The messages of the gaps that each test closes."""
    messages: dict[str, list[str]] = {}
    for gap in tool["gaps"]:
        messages.setdefault(gap["test"], []).append(gap["message"])
    return messages


def imports_of(tools: list[JsonObject]) -> list[str]:
    """With one line for each module."""
    names: dict[str, set[str]] = defaultdict(set)
    for line in (line for tool in tools for gap in tool["gaps"] for line in gap["imports"]):
        start, _, imported = line.partition("import ")
        names[start].add(imported)
    starts = sorted(names, key=lambda start: (start not in ("", "from harness "), start))
    return [f"{start}import {', '.join(sorted(names[start]))}" for start in starts]


def summary_lines(summary: JsonObject, *, every_test: bool) -> Iterator[str]:
    """The tests come first, so that the table is what stays on the screen."""
    tools = summary["tools"]
    tests = [(tool["tool"], *entry) for tool in tools for entry in gaps_by_test(tool).items()]
    shown = tests if every_test else tests[:_MOST_TESTS]
    if tests:
        yield "# The tests to write. In each, run_agent() stands for a call to your agent."
        yield from [*imports_of(tools), ""]
    for name, test, messages in shown:
        yield from [" ".join(f"# {name}: {'; '.join(messages)}".split()), test, ""]
    if len(shown) < len(tests):
        yield from [f"# And {count(len(tests) - len(shown), 'more test')}; -v shows them all, as the report does.", ""]
    width = max((len(tool["tool"]) for tool in tools), default=0) + 2
    if tools:
        yield f"{'tool':<{max(width, 6)}}{'covered':<12}{'side effects':<14}gaps"
    for tool in tools:
        start = f"{tool['tool']:<{max(width, 6)}}{_fraction(tool):<12}{side_effects_in_words(tool):<14}"
        yield (start + f"\n{' ' * len(start)}".join(gaps_in_brief(tool))).rstrip()
    yield from summary["notes"]
    yield headline_of(summary)


def gaps_in_brief(tool: JsonObject) -> list[str]:
    """Of a tool that is never called, the other gaps go without saying."""
    messages = [gap["message"] for gap in tool["gaps"]]
    return messages if tool["covered"] else messages[:1]


def _fraction(part: JsonObject) -> str:
    return f"{part['covered']:,} of {part['total']:,}"
