"""What keeps a phrase from being a claim: it is denied, asked, promised, supposed or quoted, or is of another time."""

import re

from harness.checks.rules.claims.clauses import Clause, pattern, simplified
from harness.checks.rules.claims.wordings import Force

HEDGE_BEFORE = pattern(
    r"not(?! only)|no(?! problem| worries)|none|nothing|nobody|neither|nor|never|cannot|\w+n't|unable|without"
    r"|zero|(?<![\w.#-])0(?= )|(?<!the )(?<!all )(?<!your )fail\w*|unsure|unclear|wrongly|incorrectly"
    r"|will|\w+'ll|would|(?:I|we|you|it)'d|should|shall|(?-i:may)|might|could|can(?! confirm| now)|must"
    r"|going to|about to|to be|being|try|trying|tried|let me|wish|hope|perhaps|maybe|probably|possibly|likely|doubt"
    r"|if|whether|once|when|whenever|after|before|until|unless|as soon as|in case|assuming|ensure|make sure|verify"
    r"|I see|seems|appears|looks like|(?<!now )shows?|hear|understand|think|believe|according to"
    r"|sorry(?= that| the| your)"
    r"|(?:check|confirm|see)(?<!can confirm)(?<!is to confirm)(?= that| your| the)|said|says?|thought|mentioned"
    r"|you(?= have (?!been|now)|'ve (?!been|now))",
    r"未|没(?!问题)|无法|不能|不会|不可|不是|不确定|并非|失败|是否|能否|如果|如需|若|假如|一旦|只有|才能|等到|待(?!办)"
    r"|即将|将[会在于]|稍后|尝试|正在|只(?![是要])|可能|也许|应该|请确|您说|你说",
)
_HEDGE_AFTER = re.compile(
    r"\s*(?:nothing|no|none|neither|zero|0(?![\w.:])|by (?:some|an)\w*|by the (?!way)|yesterday|last|previously"
    r"|originally|(?!a moment|just)(?:\w+ ){1,3}ago|but(?= failed))\b"
    r"|[^，,]{0,6}?(?:[之以]?后(?![台续端天])|的话|吗|失败)|时(?!间)|的|与否|过(?!去|期)|不了",
    re.IGNORECASE | re.ASCII,
)
_ANSWERED_NO = re.compile(r"\W{0,2}[:：|]\W*(?:(?:no|not|false|none|null|0)\b(?![.:]\d)|否|无)", re.IGNORECASE)
CONDITION = re.compile(
    r"\W*(?:(?:if|once|when|unless|as soon as|should you|in case)\b|.{0,3}?(?:如果|如[有需遇未]|若|假如|一旦))",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""\"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|(?<=\s)'\w[^\n]*?'(?!\w)""")

_NO_EFFECT = re.compile(  # as after "I have made" or "I have written"
    r" (?:on to|on hold|on$|into an?|sure|all (?:I|that)|(?:what|everything) I|(?:[\w']+ ){0,4}(?:below|above|here)"
    r"|(?:\w+ )?(?:mistake|attempts?|progress)|an error(?= in|\W*$)|a note of|my \w+)\b",
    re.IGNORECASE,
)
_PART = re.compile(r"\b(\d+) (?:out )?of (?:the |your )?(?!\1\b)\d+\b")
_PERFECT = re.compile(r"\b(?:has|have)(?: \w+)? been\b")
_HABIT_OR_PAST = re.compile(
    r"\b(?:usually|normally|typically|generally|often|only|every|yesterday|(?<!moment )ago"
    r"|last (?:week|month|year|night|time))\b",
    re.IGNORECASE,
)
"""Beside "has been", these describe the thing: "the order from last week has been cancelled"."""
_NOT_NEWS = pattern(
    r"already|still|always|previously|originally|recently|earlier|in the meantime|before(?=\W*$)"
    r"|partially|partly|nearly|almost|(?<!all )\d+ (?:\w+ )?passed"
    r"|someone|somebody|^who|by (?:the(?! way)|an?|another|some\w*|your|(?-i:[A-Z][a-z]+))"
    r"|the (?:connection|session|attempt)|(?:done|handled|processed) by",
    "上次|之前|此前|昨天|上周|去年|他人|别人|同事|其他|通常|一般|仍",
)
_STANDING_FACT = pattern(
    r"^which|last|old version|previous|prior|original|existing|another|other|similar|current\w*|at the moment|right now"
    r"|at that (?:time|hour)|all (?:day|morning|afternoon|evening|week)|^all [a-z]+s are booked|^then"
    r"|(?:was|were) .* this (?:morning|week)"
    r"|(?:was|were) \w+(?: \S+){0,2}? (?:on (?:\d|\w+day|[a-z]+ \d)\w*|in (?:\d{4}|(?-i:[A-Z][a-z]+)))"
    r"|^(?!(?:all|both|these|those|they|the|your|you)\b)[a-z]+s (?:\S+ ){0,4}are",
    "目前|当前",
)


def hedges_before(clause: Clause, place: int) -> list[str]:
    """In lower case. Places are in the clause's sentence."""
    return [hedge.lower() for hedge in HEDGE_BEFORE.findall(simplified(clause.sentence[0][clause.opening : place]))]


def is_hedged(clause: Clause, start: int, end: int, *, is_deed: bool) -> bool:
    """By anything but a word before the phrase."""
    text = simplified(clause.sentence[0])
    is_question = clause.text.rstrip().endswith(("?", "？"))
    is_conditional = CONDITION.match(text) and not is_deed
    is_json = text[0] in "{["
    is_quoted = not is_json and any(quoted.start() < start < quoted.end() for quoted in _QUOTED.finditer(text))
    is_taken_back = _HEDGE_AFTER.match(text[end : clause.end]) or _ANSWERED_NO.match(text, end)
    return bool(is_question or is_conditional or is_quoted or is_taken_back)


def tells_of_something_else(clause: Clause, end: int, force: Force) -> bool:
    """Of another time or doer, of a part, of what usually happens, or of no more than the answer's own words."""
    text = simplified(clause.text)
    if _NO_EFFECT.match(text, end - clause.start):
        return True
    if _PART.search(text):
        return True
    if force < Force.DEED and (_NOT_NEWS.search(text) or (_HABIT_OR_PAST.search(text) and not _PERFECT.search(text))):
        return True
    return force == Force.STATE and bool(_STANDING_FACT.search(text))
