"""Rules for descriptions that tell a model too little."""

import re
from collections.abc import Iterator

from harness.base.subschemas import Node, nodes_of
from harness.base.text import show
from harness.base.words import words_of
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule
from harness.checks.rules.definitions.places import parameter_name, place_in
from harness.checks.rules.definitions.vocabulary import COMMON_VERBS, description_words
from harness.trace.messages import ToolSpec

MISSING_DESCRIPTION = Rule(
    "missing-description",
    severity="warning",
    cause=Cause.TOOL_DEFINITION,
    hint="a model knows only the names, the descriptions and the schema",
)
VAGUE_DESCRIPTION = Rule(
    "vague-description",
    severity="warning",
    cause=Cause.TOOL_DEFINITION,
    hint="say what the tool does, to what, and when to use it",
)

_GENERIC_WORDS = re.compile(
    r"\b(?:do|does|handles?|process(?:es)?|performs?|runs?|executes?|calls?|helps?|helper|utility|useful|general"
    r"|various|some|something|stuff|things?|data|input|requests?|tasks?|actions?|operations?|results?|when|needed"
    r"|todo|tbd|fixme|description|here|test)\b"
    r"|处理|执行|调用|操作|数据|请求|任务|事情|东西|内容|功能|接口|通用|辅助|各种|测试|描述|待补充|待定|暂无|进行|做",
    re.IGNORECASE | re.ASCII,
)
_OPAQUE_NAME = re.compile(r"(?:arg|param|parameter|input|data|value|val|var|obj|p)s?_?\d*", re.IGNORECASE)


def description_findings(tool: ToolSpec) -> Iterator[Finding]:
    if not tool.description.strip():
        if tool.parameters is not None:  # a provider's built-in tool has neither
            yield MISSING_DESCRIPTION.finding(tool.name, "the tool has no description", tool=tool.name)
    elif reason := _why_vague(tool):
        yield VAGUE_DESCRIPTION.finding(tool.name, f"{show(tool.description, 80)} {reason}", tool=tool.name)
    for node in nodes_of(tool.parameters):
        name = parameter_name(node)
        if name and _OPAQUE_NAME.fullmatch(name) and not _is_explained(node):
            message = "the parameter has no description, and its name does not say what it is"
            yield MISSING_DESCRIPTION.finding(place_in(tool, node.path), message, tool=tool.name)


def _why_vague(tool: ToolSpec) -> str | None:
    specific_words = description_words(_GENERIC_WORDS.sub(" ", tool.description)) - COMMON_VERBS
    if not specific_words:
        return "could describe any tool"
    if words_of(tool.description) == words_of(tool.name):
        return "only repeats the name"
    return None


def _is_explained(parameter: Node) -> bool:
    schema = parameter.schema
    return bool(schema.get("description") or schema.keys() & {"enum", "const", "properties", "$ref"})
