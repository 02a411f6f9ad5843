"""Reduce a tool's name or description to the words that carry its meaning. English and Chinese."""

import re

from harness.base.words import words_of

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

COMMON_VERBS = frozenset(_SYNONYMS)


def description_words(description: str) -> frozenset[str]:
    """Without filler words, with one word for each group of synonyms, and in the singular."""
    text = _FILLER.sub(" ", _with_synonyms_merged(description))
    return frozenset(word.removesuffix("s") for word in words_of(text) if word != "s")


def name_words(name: str) -> frozenset[str]:
    """Plurals stay, since `get_order` and `get_orders` are told apart by their names."""
    text = " ".join(words_of(name))
    return frozenset(words_of(_with_synonyms_merged(text)))


def _with_synonyms_merged(text: str) -> str:
    return _SYNONYM.sub(lambda found: f" {found.lastgroup} ", text)  # each group is named for the word to keep
