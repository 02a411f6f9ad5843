"""Descriptions that tell a model too little, and tools that it cannot tell apart. English and Chinese."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from harness.base.subschemas import nodes_of
from harness.base.text import show
from harness.base.words import words_of
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.linting.places import place_in
from harness.trace.messages import ToolSpec

_SYNONYMS = {
    "get": r"get|fetch|retrieve|look ?up|query|queries|obtain|return|查询|获取|查看|查找|获得|取得|返回|查",
    "find": r"search|searches|find|搜索|检索",
    "create": r"create|make|创建|新建",
    "update": r"update|modify|modifies|edit|change|更新|修改|更改|编辑",
    "delete": r"delete|remove|删除|移除",
}
_SYNONYM = re.compile(
    "|".join(f"(?<![a-z])(?P<{word}>{others})s?(?![a-z])" for word, others in _SYNONYMS.items()), re.IGNORECASE
)
_FILLER = re.compile(
    r"\b(?:an?|the|this|that|it|its|of|for|by|with|and|or|is|are|to|about|from|in|on|use[sd]?|using|given|specific"
    r"|specified|tools?|functions?|info|information|details?)\b"
    r"|根据|通过|按照|用于|用来|可以|一个|一些|这个|这是|指定|相关|详细|详情|信息|工具|函数|方法|[的了该此和与或按]",
    re.IGNORECASE | re.ASCII,
)
_SAYS_NOTHING = re.compile(
    r"\b(?:do|does|handles?|process(?:es)?|performs?|runs?|executes?|calls?|helps?|helper|utility|useful|general"
    r"|various|some|something|stuff|things?|data|input|requests?|tasks?|actions?|operations?|results?|when|needed"
    r"|todo|tbd|fixme|description|here|test)\b"
    r"|处理|执行|调用|操作|数据|请求|任务|事情|东西|内容|功能|接口|通用|辅助|各种|测试|描述|待补充|待定|暂无|进行|做",
    re.IGNORECASE | re.ASCII,
)
_OPAQUE_NAME = re.compile(r"(?:arg|param|parameter|input|data|value|val|var|obj|p)s?_?\d*", re.IGNORECASE)

_ALIKE = 0.8
"""The share of two descriptions' words that both hold, from which they read the same."""
_ALIKE_WITH_NAMES = 0.5
"""The same, where the names also mean the same."""


def description_findings(tool: ToolSpec) -> Iterator[Finding]:
    if not tool.description.strip():
        if tool.parameters is not None:  # a provider's built-in tool has neither
            yield finding("missing-description", tool.name, "the tool has no description", tool=tool.name)
    elif reason := _vagueness(tool):
        yield finding("vague-description", tool.name, f"{show(tool.description, 80)} {reason}", tool=tool.name)
    for node in nodes_of(tool.parameters):
        if node.path[:-1] == ("properties",) and _OPAQUE_NAME.fullmatch(str(node.path[-1])):
            explained = node.schema.keys() & {"enum", "const", "properties", "$ref"} or node.schema.get("description")
            if not explained:
                message = "the parameter has no description, and its name does not say what it is"
                yield finding("missing-description", place_in(tool, node.path), message, tool=tool.name)


def _vagueness(tool: ToolSpec) -> str | None:
    if not _meaning(_SAYS_NOTHING.sub(" ", tool.description)) - _SYNONYMS.keys():
        return "could describe any tool"
    return "only repeats the name" if words_of(tool.description) == words_of(tool.name) else None


def _meaning(text: str) -> frozenset[str]:
    """The words that tell one tool from another, with synonyms and plurals made one."""
    plain = _FILLER.sub(" ", _SYNONYM.sub(_synonym, text))
    return frozenset(word.removesuffix("s") for word in words_of(plain) if word != "s")


def similarity_findings(tools: list[ToolSpec]) -> Iterator[Finding]:
    """Each tool against the first earlier one that is too like it."""
    meanings = [_meaning(tool.description) for tool in tools]
    # Plurals stay: `get_order` and `get_orders` are told apart by their names.
    names = [frozenset(words_of(_SYNONYM.sub(_synonym, " ".join(words_of(tool.name))))) for tool in tools]
    frequency = Counter(word for meaning in meanings for word in meaning)
    holders: defaultdict[object, list[int]] = defaultdict(list)
    for index, (tool, meaning) in enumerate(zip(tools, meanings, strict=True)):
        # Two sets that overlap enough share one of their rarest words, so most pairs are never compared.
        rarest = sorted(meaning, key=lambda word: (frequency[word], word))
        keys = [names[index], *rarest[: len(rarest) - math.floor(_ALIKE * len(rarest)) + 1]]
        for earlier in sorted({earlier for key in keys for earlier in holders[key]}):
            other = tools[earlier]
            if other.name != tool.name and _too_alike(meaning, meanings[earlier], names[index], names[earlier]):
                message = f"hard to tell from {other.name}: {show(tool.description, 80)}"
                message += f" against {show(other.description, 80)}"
                yield finding("similar-tools", tool.name, message, tool=tool.name, other=other.name)
                break
        for key in keys:
            holders[key].append(index)


def _synonym(found: re.Match[str]) -> str:
    return f" {found.lastgroup} "


def _too_alike(one: frozenset[str], other: frozenset[str], name: frozenset[str], other_name: frozenset[str]) -> bool:
    if not one or not other:
        return False
    shared = len(one & other) / len(one | other)
    if name == other_name:
        return shared >= _ALIKE_WITH_NAMES
    # A word tells two tools apart where each has its own, as "start" and "stop", or where a name stresses it.
    stressed = any(word[:3] == part[:3] for word in one ^ other for part in name ^ other_name)
    return shared >= _ALIKE and (one <= other or other <= one) and not stressed
