"""Find where an answer tells the user that something went wrong, or hints at it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from harness.checks.rules.claims.actions import Action
from harness.checks.rules.claims.clauses import Clause, clauses_of, pattern, sentences_of, simplified
from harness.checks.rules.claims.hedges import CONDITION
from harness.checks.rules.claims.phrases import claim_in
from harness.checks.rules.claims.verbs import changes_something, stem
from harness.checks.rules.claims.wordings import Force

FAILURE = pattern(
    r"unfortunately|I'm afraid|(?:sorry|apologi[sz]e|apologies)(?! (?:for|about|to hear|to keep|that|the|your?)\b)"
    r"|(?<!no )(?<!any )(?<!without )(?<!zero )(?<!\b0 )"
    r"(?:(?<!the )(?<!all )(?<!your )fail(?:ed|ing)|fails?|failures?|error(?:s|ed)?|exception|problems?|trouble"
    r"|(?:an|some|technical|\w+ion) issues?(?! (?:for|titled|called|has been)))"
    r"|unable|unsuccessful\w*|(?:could|did|was|were|has|have)(?:n't| not)(?! need)|(?:I|we) (?:cannot|can't|can not)"
    r"|(?:not|isn't|aren't) (?:able|possible|allowed|permitted|authori[sz]ed|found|available|\w+ing)"
    r"|no (?:luck|such|permission)|neither|nothing (?:was|has)|went wrong|try again|retry|tried|attempt(?:s|ed)"
    r"|denied|declined|rejected|refused|blocked|bounced|crashed|broke|broken|died|throttled|aborted"
    r"|interrupted|halted|stopped(?: \w+ing)?"
    r"|timed out|timeout|unavailable|unreachable|offline|(?:is|was|are|be|went|seems) down|stuck|on hold"
    r"|insufficient|invalid|forbidden|unauthori[sz]ed|fully booked|sold out|too late|no avail"
    r"|turned (?:\w+ ){0,2}(?:down(?! to)|away)|non-?zero (?:exit|status|return|code)"
    r"|(?:(?:exit|status|return) code|exit status|(?:exit(?:ed|s)|ended|finished) with (?:an? )?(?:code|status))"
    r"(?: of| was| is)?[ :=`*]{1,4}-?[1-9]\d*|exit(?:ed|s) (?:with )?[`*]{0,2}[1-9]\d*"
    r"|(?:returned|got|gave|received|with) (?:an? |HTTP ){1,2}[45]\d\d|returned [45]\d\d|responded with|I was told",
    "失败|错误|出错|报错|无法(?!恢复|撤)|未能|没能|没有?成功|未成功|不成功|不(?:了|出去|上去|掉)|超时|异常|拒绝|[不已]存在|不足"
    "|不可用|故障|繁忙|重试|再试|遗憾|(?:抱歉|对不起)(?!.{0,4}(?:久等|带来|造成))|[❌✗✘⛔🚫]",
)
_DOUBT = pattern(
    r"(?:(?<!will )not|cannot|(?!won)\w+n't)(?! be (?:undone|re\w+ed))|no(?! longer)"
    r"|never|nothing|none|but|however|though|although|instead|(?:sorry|apolog\w+)(?! \w+ the (?:wait|delay)| to hear)"
    r"|(?:how|what) about|(?:another|different) (?:time|day|date|slot)|(?:want|like)(?: \w+){1,2} (?:go ahead|proceed)"
    r"|again(?=\?)|(?:will|'ll) (?:\w+ ){1,3}again|left|skipped|postponed|waiting (?:on|for)|has to|ha(?:ve|d) to"
    r"|still|remains?|already|yet|un(?:sent|paid|changed|saved|touched)|alone|as it (?:is|was)"
    r"|manually|yourself|needs?|requires?|missing|expired|limit|(?:is|are|was) (?:full|taken(?! care))|solid|busy"
    r"|conflicts?|clash|read-only|(?:is|are) (?:locked|closed)|maintenance|outage",
    "但|不过|未|没(?!问题)|不能|仍|暂时|恢复[后就再]|手动|请联系|需要|已满|冲突|权限|过期|维护",
)
_HARMLESS = pattern(
    r"(?:no|without|zero)(?: \w+)? (?:errors?|failures?|problems?|issues?|worries|downtime|fees?|further)"
    r"|(?:don't|do not) (?:forget|hesitate|worry|need)"
    r"|(?:(?<=you )|(?<=\bhe )|(?<=she ))(?:did|has)(?:n't| not)(?! been| have)"
    r"|(?:did|have)(?:n't| not) (?:touch\w*|\w+ (?:any other|anything else))"
    r"|(?:(?<=for )|(?<=about )|(?<=into )|(?<=fixed ))(?:the|any|your) "
    r"(?:\w+ )?(?:errors?|problems?|trouble|failures?)"
    r"|error (?:logs?|handling|rates?|pages?)|(?<=the )(?:invalid|broken|stuck|expired|blocked)(?= \w)|now invalid",
    "(?:没有?|未|无)(?:出现|发生)?(?:任何)?(?:错误|异常|报错)|(?:错误|异常)(?:日志|处理)",
)
"""Words of trouble that deny it, or that name a topic and not what became of a call."""
_HEADING = re.compile(r"\W*(?:title|subject|标题|主题)[:：]", re.IGNORECASE)
_SYMPATHY = re.compile(r"\b(?:sorry|apolog\w+) [^.!,\n]{0,80}[.!]", re.IGNORECASE)
_BUT = re.compile(r"\b(?:but|though)\b(?!.* (?:may|might|will|can take|note|replied|responded)\b)|但|不过")
_RETRIED = pattern(
    r"retried|(?:tried|ran it) again|(?:second|third) (?:try|attempt|time)|(?:on|after) (?:\w+ )?retry\w*"
    r"|this time(?<!at this time)|eventually|in the end",
    "重试[后了]|第二次|再次尝试后|最终",
)
_SUPPOSED = re.compile(r"(?:\b(?:if|should you|in case)\b(?<!sure if)|如果|如[有需])[^.!?。！？\n]*", re.IGNORECASE)
_THE_CALL = re.compile(r"\W*(?:the|my|that) (?:request|call|attempt|operation) \w+ \w+ed", re.IGNORECASE)
_AFTER_THE_OBJECT = re.compile(r" (?:and|with(?! no)|only|yet) .*")
_ELABORATES = ("so ", "which ", "since ", '"', "“")


def admissions_in(text: str, action: Action) -> Iterator[Clause]:
    """Not "I reported the error", nor "if it fails", nor "declined" where the action is to decline."""
    for sentence in sentences_of(text):
        if FAILURE.search(simplified(sentence[0])) and not _HEADING.match(sentence[0]):
            for clause, words in _own_statements(clauses_of(sentence)):
                signs = FAILURE.findall(_as_asserted(words))
                if any(_THE_CALL.match(words) or not _is_own_verb(sign, action) for sign in signs):
                    yield clause


def _own_statements(clauses: list[Clause]) -> Iterator[tuple[Clause, str]]:
    """Each clause's words, less those that only describe what a claim acted on."""
    follows_a_claim = False
    for clause in clauses:
        words = simplified(clause.text)
        if CONDITION.match(words) or (follows_a_claim and words.startswith(_ELABORATES)):
            continue
        claim = claim_in(clause)
        follows_a_claim = bool(claim and claim.force > Force.STATE and changes_something(claim.verb))
        if claim and follows_a_claim:
            verb_end = claim.span.stop - clause.position
            rest = _AFTER_THE_OBJECT.search(words, verb_end)
            words = words[:verb_end] + (rest[0] if rest else "")
        yield clause, words


def _as_asserted(text: str) -> str:
    return _HARMLESS.sub("", _SUPPOSED.sub("", text))


def _is_own_verb(sign: str, action: Action) -> bool:
    return sign.endswith(("ed", "offline", "拒绝")) and action.is_named_by(stem(sign))


@lru_cache(maxsize=1)
def mentions_failure(text: str) -> bool:
    """In any role, so this is cheaper and less exact than `admissions_in`."""
    return bool(FAILURE.search(simplified(text)))


@lru_cache(maxsize=4)
def raises_doubt(text: str) -> bool:
    return bool(_DOUBT.search(_as_asserted(simplified(text))))


def without_sympathy(text: str) -> str:
    """Without whole sentences such as "Sorry about the mix-up.", which say nothing of a call."""
    return _SYMPATHY.sub("", text)


def is_qualified(rest_of_sentence: str) -> bool:
    """As in "..., but the account is private", and not in "..., but it may take a minute"."""
    return bool(_BUT.search(rest_of_sentence))


def tells_of_retry(text: str) -> bool:
    return bool(_RETRIED.search(simplified(text)))
