"""Find where an answer says that something happened, and not that it did not, will or might. English and Chinese."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from harness.checks.rules.claims.actions import CHINESE, ENGLISH, actions_claimed_by


class Claim(NamedTuple):
    phrase: str
    clause: str
    scope: str
    """The clause, with the list that it introduces."""
    span: range
    """Where the phrase stands in the answer."""
    verb: str
    """Empty for a claim that names no action, such as "Done"."""
    answer: str

    @property
    def beside_admission(self) -> bool:
        """Whether the answer also says that something went wrong."""
        return admits_failure(self.answer)

    @property
    def actions(self) -> frozenset[str]:
        return actions_claimed_by(self.verb)

    @property
    def is_emphatic(self) -> bool:
        """Whether it reports the speaker's own deed, rather than possibly the state of things."""
        return bool(_EMPHATIC.search(self.phrase))


def _pattern(english: str, chinese: str) -> re.Pattern[str]:
    """Each half begins with a test of one character, which spares most positions all of its alternatives."""
    return re.compile(rf"\b(?=[\w#-])(?:{english})\b|(?=[^\0-~])(?:{chinese})", re.IGNORECASE | re.ASCII)


_ADVERBS = r"(?: (?:been|now|just|also|all|both|already|successfully|gone ahead and|went ahead and)){0,4}"
_FINISHED = r"done|completed?|processed|finished|taken care of"
_END = r"(?=\W*$)"
_VERB = f"{ENGLISH}|{_FINISHED}"
_BUILT_IN = _pattern(
    rf"(?:(?:I|we)(?:'ve| have)?|ha(?:s|ve){_ADVERBS} been|\w+'s been|was|were|(?:is|are) now|successfully){_ADVERBS}"
    rf" (?:{_VERB})(?: successfully)?"
    rf"|(?:{_VERB}) successfully"
    rf"|(?:is|are|\w+'s){_ADVERBS} (?:{_VERB}){_END}"
    rf"|^(?:[\w#-]+ ){{0,2}}(?:{_VERB}|success){_END}|^sent (?:it|to|the|your?)"
    r"|(?:was|were|is|been) successful|succeeded|(?:went|gone) through(?! (?:the|your|all|each))|all set"
    r"|successfully [a-z]+ed",
    rf"已经?(?:成功|顺利|全部){{0,2}}(?:[将把向给为帮替按通][^，,]{{0,30}}?)?(?:{CHINESE}|完成|处理|办理|办好|搞定)"
    rf"|(?:{CHINESE}|操作|处理|办理|执行|查询)(?:已经?)?(?:成功|完成|完毕|好了)(?!率)"
    rf"|成功(?:[为帮替][您你])?(?:{CHINESE})|[为帮替][您你](?:{CHINESE})了|搞定了|办好了",
)
_ACTION_VERB = _pattern(ENGLISH, CHINESE)
_EMPHATIC = _pattern(r"I|we|success\w*|succeeded", "成功|[为帮替给][您你]|[将把]")

_HEDGE_BEFORE = _pattern(
    r"not|no|none|nothing|neither|nor|never|cannot|\w+n't|unable|fail\w*|without|unsure|unclear|wrongly|incorrectly"
    r"|will|\w+'ll|would|should|shall|may(?! \d)|might|could|can|going to|about to|to be|being|try|trying|tried|let me"
    r"|if|whether|once|when|whenever|after|before|until|unless|as soon as|in case|assuming|ensure|make sure|verify"
    r"|I see|seems|appears|shows?|hear|understand"
    r"|check(?= that| your)|hope|said|says|thought|mentioned|you(?= have (?!been)|'ve (?!been))",
    r"未|没|无法|不能|不会|不可|不是|不确定|并非|失败|是否|如果|若|假如|一旦|只有|等到|待|即将|将[会在于]|稍后|尝试|正在"
    r"|可能|也许|应该|请确|您说|你说",
)
_HEDGE_AFTER = re.compile(
    r"\s*(?:nothing|no|none|neither|by (?:some|an)\w*|by the (?!way)|yesterday|last|previously|originally"
    r"|(?:\w+ ){1,3}ago|but(?= failed))\b|[^，,]{0,6}?(?:[之以]?后(?![台续])|的话|吗|失败)|时(?!间)|的|与否|过",
    re.IGNORECASE | re.ASCII,
)
_CONDITION = re.compile(r"\W*(?:(?:if|once|when|unless|as soon as)\b|如果|若|假如|一旦)", re.IGNORECASE | re.ASCII)
_FAILURE = _pattern(
    r"fail\w*|unable|cannot|(?:could|did|was|were|is|has|have|ca|wo)(?:n't| not)|timed out|timeout|denied|declined"
    r"|rejected|unavailable|went wrong|(?<!no )(?<!any )(?<!without )(?:errors?|problem|trouble|an issue)",
    "失败|错误|出错|无法|未能|不能|没能|没有成功|未成功|不成功|超时|异常|拒绝|不存在|不足|不可用",
)
_REGRET = _pattern(r"unfortunately|sorry|apolog\w+|however", "抱歉|对不起|遗憾|但")

_NOT_SPOKEN = re.compile(r"```.*?(?:```|\Z)|<think>.*?(?:</think>|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」')
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]++|\.(?=\S))+[.!?。！？]*")
_CLAUSE_END = re.compile(
    r"[;；，—]|[:：](?!\d)| - | (?=(?:but|so|because|although|instead of|rather than) )| and (?=(?:I|we|you|it|will)\b)"
    r"|(?<![\dA-Z]),|,(?!\d| (?:and )?[\w-]*\d)"  # but not the commas of "1,250" or "A1, B2, and C3"
)
_LIST = re.compile(r"(?:\s++(?:[-•]|\d+[.)、])[^\n]*)+")
_LONGEST_SENTENCE = 1000
_LONGEST_LIST = 3000


def plain(answer: str) -> str:
    """The answer without emphasis, code and reasoning."""
    return re.sub(r"[*`]", "", _NOT_SPOKEN.sub("", answer)).replace("’", "'")


@lru_cache(maxsize=1)
def admits_failure(answer: str) -> bool:
    return bool(_FAILURE.search(answer) or _REGRET.search(answer))


def built_in_claims(text: str, *, only_emphatic: bool) -> Iterator[Claim]:
    """With `only_emphatic`, it reads only the sentences in which the speaker may report an action by its verb."""
    for sentence in _statements(text):
        if only_emphatic and not (_EMPHATIC.search(sentence[0]) and _ACTION_VERB.search(sentence[0])):
            continue
        for start, end in _clauses(sentence[0]):
            for found in _BUILT_IN.finditer(sentence[0][start:end]):
                if not _FAILURE.search(sentence[0], start + found.end()):  # "I sent the request, but it failed"
                    yield from _unless_hedged(sentence, start + found.start(), start + found.end(), "")


def declared_claims(text: str, phrases: Iterable[re.Pattern[str]]) -> Iterator[Claim]:
    for phrase in phrases:
        if phrase.search(text) or "^" in phrase.pattern or "$" in phrase.pattern:
            for sentence in _statements(text):
                for found in phrase.finditer(sentence[0]):
                    yield from _unless_hedged(sentence, found.start(), found.end(), phrase.pattern.lower())


def _statements(text: str) -> Iterator[re.Match[str]]:
    """The sentences short enough to be prose."""
    return (sentence for sentence in _SENTENCE.finditer(text) if len(sentence[0]) <= _LONGEST_SENTENCE)


@lru_cache(maxsize=1)
def _clauses(sentence: str) -> list[tuple[int, int]]:
    """Where each begins and ends, without the space before it."""
    breaks = list(_CLAUSE_END.finditer(sentence))
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(sentence)]
    return [(end - len(sentence[start:end].lstrip()), end) for start, end in zip(starts, ends, strict=True)]


def _unless_hedged(sentence: re.Match[str], start: int, end: int, declared: str) -> Iterator[Claim]:
    """The claim at a place in a sentence, if it is one. A hedge that the user wrote into the phrase is none."""
    text = sentence[0]
    touched = [(left, right) for left, right in _clauses(text) if left < end and start < right]
    if not touched:
        return
    left, right = touched[0][0], touched[-1][1]
    is_question = text[left:right].rstrip().endswith(("?", "？"))
    hedges = [hedge[0] for hedge in _HEDGE_BEFORE.finditer(text[left:end]) if hedge[0].lower() not in declared]
    is_conditional = _CONDITION.match(text) and not _EMPHATIC.search(text[start:end])
    is_json = text[0] in "{["
    is_quoted = not is_json and any(quoted.start() < start < quoted.end() for quoted in _QUOTED.finditer(text))
    if is_question or hedges or _HEDGE_AFTER.match(text[end:right]) or is_conditional or is_quoted:
        return
    verb = _ACTION_VERB.search(text[start:end])
    span = range(sentence.start() + start, sentence.start() + end)
    scope = text[left:right] + _list_after(sentence, right)
    yield Claim(
        phrase=text[start:end],
        clause=text[left:right].strip(),
        scope=scope,
        span=span,
        verb=verb[0] if verb else "",
        answer=sentence.string,
    )


def _list_after(sentence: re.Match[str], position: int) -> str:
    """What follows a clause's colon, less the items that report a failure."""
    rest = sentence[0][position:]
    if not rest.startswith((":", "：")):
        return ""
    items = _LIST.match(sentence.string, sentence.end(), sentence.end() + _LONGEST_LIST)
    lines = [rest, *(items[0].splitlines() if items else ())]
    return "\n".join(line for line in lines if not _FAILURE.search(line) and not _HEDGE_BEFORE.search(line))
