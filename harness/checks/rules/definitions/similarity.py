"""Rules for tools that a model cannot tell apart."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.base.text import show
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.rules.definitions.vocabulary import description_words, name_words
from harness.trace.messages import ToolSpec
from harness.trace.tools import namespace_of, qualified

DUPLICATE_TOOL = Rule(
    "duplicate-tool",
    cause=Cause.TOOL_DEFINITION,
    hint="rename one; prefix the tools of each server with that server's name",
)
SIMILAR_TOOLS = Rule(
    "similar-tools",
    severity="warning",
    cause=Cause.TOOL_DEFINITION,
    hint="merge them, or say in each description when to use the other",
)

_MIN_SIMILARITY = 0.8
"""The Jaccard similarity of two descriptions' words from which they read the same."""
_MIN_SIMILARITY_IF_NAMES_MATCH = 0.5
_LONGEST_NAME = 64


class _ToolWords(NamedTuple):
    name: frozenset[str]
    description: frozenset[str]


def duplicate_findings(tools: Sequence[ToolSpec]) -> Iterator[Finding]:
    first_number: dict[str, int] = {}
    for number, tool in enumerate(tools, 1):
        name = qualified(namespace_of(tool), tool.name)
        if name in first_number:
            message = f"tool {number} has the same name as tool {first_number[name]}"
            yield DUPLICATE_TOOL.finding(tool.name, message, tool=tool.name)
        else:
            first_number[name] = number


def collision_findings(tools: Sequence[ToolSpec]) -> Iterator[Finding]:
    """Clients make a name fit their provider by cutting it and replacing all but ASCII letters and digits."""
    first_name: dict[str, str] = {}
    for name in dict.fromkeys(tool.name for tool in tools):
        fitted = re.sub(r"\W", "_", name, flags=re.ASCII).lower()[:_LONGEST_NAME]
        if (other := first_name.setdefault(fitted, name)) != name:
            message = f"this name and {other} both become {fitted} where a client tidies names"
            yield DUPLICATE_TOOL.finding(name, message, tool=name, severity="warning", other=other)


def similarity_findings(tools: Sequence[ToolSpec]) -> Iterator[Finding]:
    """Each tool is reported with the first earlier one that is too like it."""
    words = [_ToolWords(name_words(tool.name), description_words(tool.description)) for tool in tools]
    frequency = Counter(word for each in words for word in each.description)
    tools_by_key: defaultdict[object, list[int]] = defaultdict(list)
    for index, tool in enumerate(tools):
        keys = [words[index].name, *_rarest(words[index].description, frequency)]
        candidates = {earlier for key in keys for earlier in tools_by_key[key]}
        for earlier in sorted(candidates):
            other = tools[earlier]
            if other.name != tool.name and _are_too_alike(words[index], words[earlier]):
                descriptions = f"{show(tool.description, 80)} against {show(other.description, 80)}"
                message = f"hard to tell from {other.name}: {descriptions}"
                yield SIMILAR_TOOLS.finding(tool.name, message, tool=tool.name, other=other.name)
                break
        for key in keys:
            tools_by_key[key].append(index)


def _rarest(words: frozenset[str], frequency: Counter[str]) -> list[str]:
    """Any set that is similar enough has one of these among its own rarest words, so most pairs are never compared."""
    may_differ = len(words) - math.floor(_MIN_SIMILARITY * len(words))
    return sorted(words, key=lambda word: (frequency[word], word))[: may_differ + 1]


def _are_too_alike(one: _ToolWords, other: _ToolWords) -> bool:
    if not one.description or not other.description:
        return False
    similarity = len(one.description & other.description) / len(one.description | other.description)
    if one.name == other.name:
        return similarity >= _MIN_SIMILARITY_IF_NAMES_MATCH
    if similarity < _MIN_SIMILARITY:
        return False
    # One word is enough to tell two tools apart if each has its own, as with "start" and "stop", or if it is in a name.
    each_has_its_own_word = bool(one.description - other.description and other.description - one.description)
    differing_in_descriptions = {word[:3] for word in one.description ^ other.description}
    differing_in_names = {word[:3] for word in one.name ^ other.name}
    return not each_has_its_own_word and differing_in_descriptions.isdisjoint(differing_in_names)
