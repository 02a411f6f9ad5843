"""The grammar of a claim, in English and Chinese. A pattern's group `verb` is the action, where it names one."""

import re
from enum import IntEnum
from functools import cache

from harness.checks.rules.claims.verbs import CHINESE, PAST


class Force(IntEnum):
    """How surely a wording reports what has just been done, rather than how things stand."""

    STATE = 1
    NEWS = 2
    DEED = 3


IDIOMS = {
    **dict.fromkeys(["on its way", "on their way", "on the way", "gone out", "went out"], "send"),
    **dict.fromkeys(["up and running", "back up", "running", "out", "gone live", "went live"], "live"),
    **dict.fromkeys(["turned on", "switched on"], "on"),
    **dict.fromkeys(["turned off", "switched off"], "off"),
    **dict.fromkeys(["got rid of", "gotten rid of"], "delete"),
    "rolled back": "rollback",
    "rolled out": "rollout",
    "checked in": "checkin",
    "checked out": "checkout",
    "up to date": "update",
    "in place": "set",
    "let": "tell",
}
"""The verb that each stands for."""

_START = r"^\W*(?:(?:and|but|so|then|just|also|all|both|now|ok|okay|successfully) )*"
_ADVERBS = r"(?: (?:now|just|also|all|both|then|already|indeed|[a-z]+ly|gone ahead and|went ahead and)){0,3}"
_IS = rf"(?:\b(?:is|are)|(?<=\w)'(?:s|re)){_ADVERBS}"
_IS_OR_WAS = rf"(?:\b(?:is|are|was|were|got)|(?<=\w)'(?:s|re)){_ADVERBS}"
_IS_NOW = rf"(?:\b(?:is|are)|(?<=\w)'(?:s|re)) (?:now|all){_ADVERBS}"
_HAS = rf"(?:\b(?:has|have)|(?<=\w)'(?:s|ve)){_ADVERBS}"
_I = rf"(?:{_START}(?:I|we)|\b(?:I|we)(?:'ve| have)){_ADVERBS}"
_NOUN = r"(?:(?!(?:is|are|was|were|be|been|being|has|have|had|get|to|I|we|you|s?he|they|someone|else|that)\b)[^\s']+ )"

_PHRASAL = r"(?:(?:rolled|turned|switched) (?:back|out|on|off)|checked (?:in|out)|got(?:ten)? rid of)\b"
_VERB = rf"(?P<verb>{_PHRASAL}|{PAST})"
_ALSO_IMPERATIVE = r"(?:set|reset|put|cut|shut|split)\b"
_STATE = (
    r"(?:back )??(?P<verb>on (?:its|their|the) way|up and running|up to date|in place|back up"
    r"|live|gone|online|offline|active|playing"
    r"|(?:on|off|open|running|out)(?=\W*$| now| from| until)|out(?= on))\b"
)
_DONE = r"(?:done|completed?|finished|processed|handled|sorted|taken care of|all set|good to go|in effect)\b"
_PREPOSITION = r"(?:to|for|in|into|on|at|from|with|as|under|against|off|up|out|down|back|over|and)\b"
_NO_OBJECT = rf"(?=\W*$| (?:{_PREPOSITION}|now\b|\w+ly\b|[^\w\s]))"
_NO_OTHER_VERB = r"(?!.* (?:is|are|was|were|can|will)\b)"
_NOT_AN_ADJECTIVE = rf"{_NO_OTHER_VERB}(?! [a-z]+[^sui']s (?!{_PREPOSITION})[a-z])"  # "Deleted files go to the trash"

_ENGLISH = {
    Force.DEED: {
        "I have sent it": rf"{_I} {_VERB}",
        "I let them know": rf"{_I} (?P<verb>let)(?=(?: \w+){{1,3}} know)",
        "I was able to send it": rf"{_I} (?:managed|was able|were able) to(?: \w+ly)? (?P<verb>\w+)",
        "I took care of it": r"\b(?:took|taken) care of\b",
        "successfully sent": rf"\bsuccessfully (?:been )?{_VERB}",
        "sent it successfully": rf"\b{_VERB}(?: \S+){{0,4}}? (?:successfully|without (?:any )?(?:error|issue|problem))",
        "it was successful": r"\b(?:(?:was|were|is|been) (?:successful|a success)|succeeded)\b",
    },
    Force.NEWS: {
        "it has been sent": rf"{_HAS} been{_ADVERBS} {_VERB}",
        "it has shipped": rf"{_HAS} {_VERB}{_NO_OBJECT}",
        "it has finished uploading": rf"{_HAS} finished (?P<verb>\w+ing)\b",
        "it is now booked": rf"{_IS_NOW} {_VERB}",
        "it is now live": rf"{_IS_NOW} {_STATE}",
        "it is live now": rf"{_IS} {_STATE}(?= now)",
        "it is now public": r"(?:\b(?:is|are)|(?<=\w)'(?:s|re)) now(?= (?!too\b|\w+ing\b|your\b)[a-z])",
        "now playing": r"\bnow (?P<verb>playing|live|running)\b",
        "she now has access": r"\b(?:can now|now (?:has|have(?! to)))\b",
        "it now starts at 4": r"\bnow (?:contain|include|show|read|point|use|run|start|end)s\b",
        "it went out": r"\b(?P<verb>(?:went|gone) (?:out|live))\b",
        "it went well": r"\bwent (?:smoothly|well|fine)\b",
        "it went through": r"\b(?:(?:went|gone) through(?! (?:the|your|all|each))|(?:it|that) worked)\b",
        "upload complete": rf"{_START}{_NOUN}{{0,3}}(?:{_DONE}|success(?:ful)?\b)(?=\W*$| and | in \d)",
        "all set for Monday": rf"{_START}all set\b",
        "it is done": rf"{_IS_OR_WAS} {_DONE}(?! \w+ing\b)",
        "sent it to Bob": rf"{_START}(?!{_ALSO_IMPERATIVE} (?:the|an?|your|it|up)\b){_VERB}{_NOT_AN_ADJECTIVE}",
        "email sent": rf"{_START}(?!(?:the|an?|this|your|it)\b){_NOUN}{{1,4}}{_VERB}{_NO_OBJECT}{_NO_OTHER_VERB}",
    },
    Force.STATE: {
        "set an alarm for 7": rf"{_START}(?P<verb>{_ALSO_IMPERATIVE})(?=.* (?:to|for) )",
        "the text I wrote": rf"\b(?:I|we){_ADVERBS} {_VERB}",
        "the order shipped": rf"{_START}{_NOUN}{{1,5}}{_VERB}{_NO_OBJECT}{_NO_OTHER_VERB}",
        "it was sent": rf"{_IS_OR_WAS} {_VERB}",
        "it is live": rf"{_IS} {_STATE}",
        "you are now following her": rf"(?<!we){_IS_NOW} (?P<verb>\w+ing)\b",
        "it is opening now": rf"(?<!we){_IS} (?P<verb>\w+ing) now\b",
        "it is ready": rf"(?<!we)(?<!you){_IS} ready\b(?! (?:to (?!use)|for (?:review|you to)|below|when))",
        "it is on your calendar": rf"{_IS} (?:on|in) (?:your \w+|\S+ (?:calendar|schedule|trash|cart|queue)\b)",
    },
}

_FOR_YOU = r"(?:[为帮替给][您你])"
_ALREADY = rf"已经?(?:成功|顺利|全部|重新|正式|自动|{_FOR_YOU}){{0,3}}"
_KNOWN_VERB = rf"(?!存在)(?P<verb>{CHINESE})"
_LONG_VERB = f"(?P<verb>{'|'.join(verb for verb in CHINESE.split('|') if len(verb) > 1)})"
"""After an object, a verb of one character may as well be a part of that object."""
_ANY_VERB = r"(?P<verb>(?![被经将把为帮替给])[\u3400-\u9fff]{2})"
_CHINESE_DONE = r"(?:完成|处理|办理|办好|办妥|搞定|生效|弄好)"

_CHINESE = {
    Force.NEWS: {
        "已发送": rf"{_ALREADY}(?:{_KNOWN_VERB}|{_CHINESE_DONE})",
        "已将邮件发送": rf"{_ALREADY}[将把向给为帮替按通在从].{{0,30}}?{_LONG_VERB}",
        "发送成功": rf"(?:{_KNOWN_VERB}|操作|处理|办理)(?:已经?)?(?:成功(?!率)|完成|完毕|(?:[好掉上]|出去)[了啦])",
        "搞定了": r"[搞办弄][定好][了啦]?(?=\W*$)",
        "成功发送": rf"成功{_FOR_YOU}?{_KNOWN_VERB}",
        "把它删了": rf"(?:{_FOR_YOU}|把).{{0,20}}?{_KNOWN_VERB}.{{0,10}}?了",
        "已浇水": rf"{_ALREADY}{_ANY_VERB}",
        "浇水成功": rf"{_ANY_VERB}成功(?!率)",
    },
    Force.STATE: {
        "删除了": rf"{_KNOWN_VERB}了",
        "已被删除": rf"已经?被{_KNOWN_VERB}",
    },
}

NAMES_NO_ACTION = re.compile(rf"{_DONE}|did|{_CHINESE_DONE}", re.IGNORECASE)


@cache
def wordings(*, chinese: bool) -> list[tuple[Force, re.Pattern[str]]]:
    """The surest first. They are compiled on first use, since most traces hold no failure."""
    tables = [_CHINESE, _ENGLISH] if chinese else [_ENGLISH]
    return [
        (force, re.compile(wording, re.IGNORECASE))
        for table in tables
        for force, by_example in table.items()
        for wording in by_example.values()
    ]
