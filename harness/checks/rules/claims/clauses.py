"""Split an answer into the clauses that it speaks in its own voice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.checks.rules.claims.verbs import PAST

_NOT_SPOKEN = re.compile(
    r"```.*?(?:```|\Z)|<think>.*?(?:</think>|\Z)"
    r"|(?<=says:)[^\n]*|(?<=said:)[^\n]*"
    r"|^(?:>|[-*] \[ \]|\|(?=[^\n]*\n\|[ :]*-))[^\n]*",  # a quotation, an open checkbox, a table's header
    re.DOTALL | re.MULTILINE,
)
_SIMPLIFIED = str.maketrans(
    "沒無敗確認錯誤異為幫經發訂單刪創傳設儲備請嗎會後試預約郵啟關閉們將給轉帳時絕暫並辦處遺對話過",
    "没无败确认错误异为帮经发订单删创传设储备请吗会后试预约邮启关闭们将给转账时绝暂并办处遗对话过",
)
_KANA = re.compile("[\u3041-\u30fa]")
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]++|\.(?=\S))+[.!?。！？]*")
_NEXT_VERB = rf"(?:then|is|are|has|have)\b|(?:(?:the|your|an?) \w+ (?:was |is |has been )?)?{PAST}"
_CLAUSE_END = re.compile(
    r"[;；，—–|]|[:：](?![\d/])|(?<![合归])并(?![非未没不])"
    r"| (?:- |(?=(?:but|so|because|since|although|instead of|rather than) )"
    rf"|and (?=(?:I|we|you|it|they|will)\b|{_NEXT_VERB}))"
    r"|,(?<![\dA-Z],)|,(?!\d| (?:and )?[\w-]*\d)"  # but not the commas of "1,250" or "A1, B2, and C3"
)
_GOES_ON = re.compile(rf"并|(?: and |, and )(?:{_NEXT_VERB})|, (?:then )?{PAST}")
_LONGEST_SENTENCE = 1000


class Clause(NamedTuple):
    sentence: re.Match[str]
    opening: int
    """Where the words that govern it begin: for "sent" in "it will be saved and sent", at "it"."""
    start: int
    """In the sentence, as `opening` and `end` are."""
    end: int

    @property
    def text(self) -> str:
        return self.sentence[0][self.start : self.end]

    @property
    def position(self) -> int:
        """In the answer."""
        return self.sentence.start() + self.start


def pattern(english: str, chinese: str) -> re.Pattern[str]:
    """Each half begins with a test of one character, which spares most positions all of its alternatives."""
    return re.compile(rf"\b(?=[\w#-])(?:{english})\b|(?=[^\0-~])(?:{chinese})", re.IGNORECASE | re.ASCII)


def plain(answer: str) -> str:
    """The answer without emphasis, code and reasoning."""
    return re.sub(r"[*`]", "", _NOT_SPOKEN.sub("", answer)).replace("’", "'")


def simplified(text: str) -> str:
    """With the traditional characters that the patterns need as simplified ones. Every position stays the same."""
    return text if text.isascii() else text.translate(_SIMPLIFIED)


def is_japanese(text: str) -> bool:
    """Japanese shares words with Chinese, but negates them afterwards."""
    return bool(_KANA.search(text))


def sentences_of(text: str) -> Iterator[re.Match[str]]:
    """Those short enough to be prose."""
    return (sentence for sentence in _SENTENCE.finditer(text) if len(sentence[0]) <= _LONGEST_SENTENCE)


def clauses_of(sentence: re.Match[str]) -> list[Clause]:
    """Each without the space before it."""
    text = sentence[0]
    clauses: list[Clause] = []
    after_break, goes_on = 0, False
    for found in [*_CLAUSE_END.finditer(text), None]:
        end = found.start() if found else len(text)
        start = end - len(text[after_break:end].lstrip())
        if start < end:
            clauses.append(Clause(sentence, clauses[-1].opening if goes_on and clauses else start, start, end))
        if found:
            is_after_comma = start == end and goes_on  # ", and sent" is two breaks in a row
            after_break, goes_on = found.end(), is_after_comma or bool(_GOES_ON.match(text, end))
    return clauses
