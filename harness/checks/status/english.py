"""What a short English result says of its call, by the form of its opening sentence."""

import re

from harness.checks.status.doubt import complaints_in
from harness.checks.status.verbs import is_past_action, is_tools_own_action
from harness.settings.contracts import Status

_QUOTED = re.compile(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|“[^”\n]*”)(?!\w)""")
_INTERJECTION = re.compile(
    r"^\W*(?:(?:(?:i'm |i am |we're |we are )?sorry|unfortunately|oops|apologies|alas)\W+(?:but )?)?"
)
_SENTENCE_END = re.compile(r"[.!;](?:\s+|$)|\n+")

# A subject is a few words. One that counts things, or that looks back, starts a report on something else.
_SUBJECT = (
    r"(?!\d+ |(?:no|none|nothing|if|when|why|how|what|all|some|most|\w+ of \d+)\b)"
    r"(?:(?!(?:last|previous|latest|earlier|that|which|who|says?|said|never|not|and|but|if|when)\b)[^\s:,]+ ){0,7}?"
)
_BE = r"(?:(?:is|are|was|were|has|have|had|been|got|currently|temporarily|still|now) )*"
_END = (
    r"(?=$|[:,(]| [-–—(]| (?:by|for|to|with|because|due|after|while|in|on|at|from|as|since|during|when|or|and|right)\b)"
)
_SPEAKER = r"(?:(?:i|we|you|(?:the |this )?(?:tool|user|agent|server|service|system|api|caller|account)) )?"

_FAILURE_FORMS = (
    # Inability: "Could not send", "The order cannot be cancelled".
    rf"{_SUBJECT}(?:could not|{_BE}(?:unable|not able) to|failed to) (?!find any (?:err|iss|prob))\w",
    rf"{_SPEAKER}(?:cannot|may not|will not|refus(?:e[ds]?|ing) to) \w",
    rf"{_SUBJECT}cannot be \w",
    # A verb of failing: "Delivery failed", "Access was denied by policy".
    rf"{_SUBJECT}{_BE}(?:failed|unsuccessful|errored|crashed|timed out|denied|rejected|refused|declined|forbidden"
    rf"|prohibited|disallowed|unauthori[sz]ed|unauthenticated|aborted|throttled|rate.limited|exceeded|exhausted"
    rf"|unavailable|unreachable|invalid|malformed|went wrong|vetoed){_END}",
    rf"{_SUBJECT}{_BE}(?:blocked|stopped|prevented|disabled|cancell?ed|interrupted) by (?:\w+ ){{0,2}}"
    r"(?:polic|guard|rule|filter|firewall|hook|safety|security)",
    r"(?:(?:the|this|your|tool|function) )*(?:tool|call|action|operation|execution|request|command)(?: \S+)? "
    rf"{_BE}(?:blocked|interrupted|skipped|disabled){_END}",
    rf"(?:blocked|timeout){_END}",
    r"(?:the )?(?:user|operator|human|reviewer|admin\w*) (?:has )?"
    r"(?:denied|rejected|refused|declined|said no|(?:did|does) not (?:approve|allow|confirm|want))\b",
    # A negated outcome: "Order A1 not found", "You are not permitted to", "The mail was not sent".
    rf"{_SUBJECT}{_BE}not (?:found|allowed|permitted|authori[sz]ed|authenticated|supported|recogni[sz]ed|implemented"
    rf"|logged in|configured|possible|successful|executed|responding|valid|defined|a valid \w+){_END}",
    rf"{_SUBJECT}(?:was|were) not (?:sent|saved|created|updated|deleted|run|made|completed|processed|applied){_END}",
    rf"(?:[a-z]+ )?not (?:sent|saved|created|updated|deleted|run|done){_END}",
    rf"{_SUBJECT}(?:(?:does|do) not exist|did not (?:work|succeed|go through|respond|complete|run)"
    rf"|already exists){_END}",
    rf"{_SUBJECT}(?:(?:does|do) not have|lacks?) (?:\w+ ){{0,2}}(?:permissions?|access|rights|privileges|authori)",
    # A want: "No such order", "Missing required field", "amount must be positive".
    r"(?:there is )?no (?:such|permission|access)\b",
    r"no (?!error|issue|problem|match|result|data|\w+s\b)\w+ (?:was )?(?:found|exists|with|named)\b",
    r"(?:invalid|insufficient|unsupported|unrecogni[sz]ed|malformed|illegal|not enough|too many) (?![\w ]+: \d+$)\w",
    r"(?:unknown|missing|bad|wrong|incorrect|unexpected) (?:\w+ )?(?:tool|function|command|arg|param|field|key"
    r"|id\b|input"
    r"|request|gateway|credential|password|token|order|user|error|value\b|option)",
    r"(?:authentication|authori[sz]ation|login|payment|\w+ key|(?:parameter|argument"
    rf"|field) \S+) (?:is )?required{_END}",
    rf"(?:\w+ ){{0,3}}(?:token|session|key|credentials?) {_BE}expired{_END}",
    rf"(?:\w+ ){{0,2}}(?:limit|quota) {_BE}(?:reached|hit){_END}",
    rf"(?:\w+ ){{0,2}}(?:server|service|gateway|database|api|backend|network) {_BE}(?:down|offline|overloaded"
    rf"|timeout){_END}",
    r"(?:connection|request|read) (?:reset|lost|timeout)(?:$|[:,] \D| by| after)",
    # An error as an event: "An error occurred", "The tool raised an exception".
    r"(?:an? )?(?:\w+ ){0,2}(?<!no )(?:error|exception|problem) (?:has |was )?(?:occurred|happened|raised|thrown)",
    rf"{_SUBJECT}(?:raised|threw|encountered|hit|returned|ran into|there was) (?:an?|the following) (?:\w+ )?"
    r"(?:\w*error|exception|problem)\b",
    r"(?:internal|internal server|server|network|connection|database|syntax|validation|tool) (?:error|failure)$",
)
_FAILURE = re.compile("|".join(_FAILURE_FORMS))
_CANCELED = re.compile(
    rf"(?:(?:the|this|tool|function) )*(?:tool|call|action|operation|execution)\b.{{0,80}}? {_BE}cancell?ed{_END}"
)
_RECORD = re.compile(
    r"(?:\w+ )?(?:build|job|run|pipeline|test|payment|transaction|charge|invoice"
    r"|workflow) #?[\w-]*\d[\w-]* (?!\w* ?not|cannot)"
    r"|.*\b(?:failed|declined|rejected|denied)(?: (?:on|at|in) \w* ?\d|: \d+\s*(?:[,;(/]|of\b|$))"
    r"|.*\b\d+ (?:passed|succeeded|sent)\b"
)
_RETRY_PROMPT = re.compile(r"(?:fix (?:the|your) (?:errors?|mistakes?)(?: and try again)?)\W*$")

_CONSENT = r"(?:approval|confirmation|review|consent|authori[sz]ation|sign-?off|permission)"
_PERSON = r"(?:human|manager|supervisor|operator|approver|reviewer|admin\w*|user)"
_HELD = re.compile(
    rf"{_SUBJECT}{_BE}(?:(?:pending|awaiting|(?:waiting|queued|held|paused|submitted|sent) (?:for|on)|needs?|requires?)"
    rf" (?:[\w']+ ){{0,3}}{_CONSENT}|(?:awaiting|waiting (?:for|on)) (?:\w+ )?{_PERSON}"
    rf"|{_CONSENT} {_BE}(?:required|needed|pending))\b"
)

_ACKNOWLEDGEMENT = re.compile(r"(?:all |it's )?(?:ok|okay|done|success|true|all set)(?:$|[:,]| [-–—(])")
_SUCCEEDED = re.compile(rf"{_SUBJECT}{_BE}(?:successfully\b|(?:successful|succeeded|complete|done|ok|success){_END})")
_NO_TROUBLE = re.compile(r"\b(?:(?:0|no|zero|without) (?:errors?|failures?|failed)|(?:errors?|failed): (?:0|none))\b")
# With one of these, what was done may be something other than what was asked.
_RESERVATION = re.compile(
    r"\b(?:no|none|nothing|never|false|0|but|however|instead|only|already|yet|if|once|until|unless|when|before"
    r"|will|would|may"
    r"|might|to be|being|later|pending|\w*wait\w*|queue\w*|hold|held|drafts?|dry.run|simulat\w+|preview"
    r"|partial\w*|skip\w*"
    r"|block\w*|declin\w+|abort\w*|timed? ?out|retry\w*|escalat\w+|flagged|needs?|requires?|cached?|fallback"
    r"|previous\w*"
    r"|ignor\w+|intercept\w*|policy|approval|review|consent|permission|sign-?off|human|manager|supervisor|approver"
    rf"|reviewer|for (?:\w+ )?{_CONSENT}|{_CONSENT} (?:request|prompt)|to (?:confirm|approve))\b|\?"
    rf"|cancell?ed (?:by|because|due|at the)|{_PERSON} (?:has )?(?:cancell?ed|cho(?:se|sen)|decided|prefer|want|said)"
    r"|\b(?:request|call|attempt|action) (?:\w+ ){0,2}(?!completed|processed|executed)(?:\w+ed|sent)\b|^cancell?ed\W*$"
)
_WORD = re.compile(r"[^\s,:]+")
_MAX_SUBJECT_WORDS = 8


def english_status(text: str) -> Status | None:
    is_crossed_out, text = text.startswith(("❌", "⛔", "🚫")), _plain(text)
    opening = _SENTENCE_END.split(text, maxsplit=1)[0]
    if _HELD.match(opening):
        return "pending"
    if _CANCELED.match(opening):
        return "canceled"
    if _RETRY_PROMPT.search(text) or ((is_crossed_out or _FAILURE.match(opening)) and not _RECORD.match(opening)):
        return "failed"
    if _has_reservation(text):
        return None
    if _ACKNOWLEDGEMENT.match(opening) or _SUCCEEDED.match(opening):
        return "success"
    return "success" if any(map(is_past_action, _possible_verbs(opening))) else None


def reports_own_action(text: str, tool: str) -> bool:
    """Whether it is a sentence such as "Invoice voided" from `void_invoice`."""
    text = _plain(text)
    verbs = _possible_verbs(_SENTENCE_END.split(text, maxsplit=1)[0])
    return any(is_tools_own_action(word, tool) for word in verbs) and not _has_reservation(text)


def _has_reservation(text: str) -> bool:
    text = _NO_TROUBLE.sub("", _plain(text))
    return bool(_RESERVATION.search(text) or complaints_in(text))


def _plain(text: str) -> str:
    """In lower case, with negations spelt out. What is quoted is a name, whatever its words."""
    text = _QUOTED.sub("x", text.replace("’", "'")).lower()
    text = text.replace("can't", "cannot").replace("can not", "cannot").replace("won't", "will not")
    return _INTERJECTION.sub("", text.replace("n't", " not")).replace("i'm ", "i am ").replace("you're ", "you are ")


def _possible_verbs(sentence: str) -> list[str]:
    """The words up to where a short subject must have ended. After a colon comes a value, as in "Status: shipped"."""
    return _WORD.findall(sentence.partition(":")[0])[:_MAX_SUBJECT_WORDS]
