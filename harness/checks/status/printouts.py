"""What programs print about themselves: exceptions, error labels, exit codes and HTTP status lines."""

import re
from http import HTTPStatus

from harness.settings.contracts import Status

EXCEPTION_NAME = re.compile(
    r"(?:[A-Z]\w*)?(?:Error|Exception)|Err|Failure|[A-Z]\w+(?:Timeout|Denied|NotFound|NotExist|Exceeded|Refused"
    r"|Violation|Failure)"
    r"|TimeoutExpired|KeyboardInterrupt"
)

_NO_ERROR = (
    r"(?:none|null|nil|false|no(?: errors?)?|n/a|ok|success|0|-|\[\]|无|(?!\d{3}\b)[\d.]+%?|\d+\.\d+)\s*(?:[,;|\n]|$)"
)
_TRACEBACK = re.compile(
    r"(?:[\w ]{1,20}:\s*)?(?:Traceback \(|(?:\+ )?Exception Group Traceback|Exception in thread |panic: "
    r"|thread '.*' panicked)"
    r'|File ".*", line \d+\n'
)
_EXCEPTION = re.compile(
    rf"(?:Uncaught |Unhandled |<class '|<|\()?(?:[\w$]+(?:\.|::))*(?:{EXCEPTION_NAME.pattern})"
    rf"(?:[(\[)']|$|(?: \[\w+\])?:(?!\s*(?i:{_NO_ERROR}))| \d{{3}}\b| - )"
)
# "Tool error: ...", "[ERROR] ...", "Error 1062 (23000): ...". The same words also label a measure or a past error.
_ERROR_LABEL = re.compile(
    r"(?!.{0,30}\b(?:last|latest|previous|recent|common|top|first|sample|example|known|standard|mean|squared?|absolute"
    r"|relative|of|no|without|on|with|the|fix(?:ed)?|found)\b[\w ]{0,20}(?:error|exception|failure))"
    r"(?:[a-z\d][\w./'`-]* ){0,3}(?:\w*error|exception|failure|fatal|err)"
    r"(?: code)?(?: ?[(\[][^()\[\]\n]{1,40}[)\]]| [a-z]{0,3}-?\d+\b)*"
    rf"(?:\**\s*[:：\]!]\**(?!\s*{_NO_ERROR})| [-–—] )"
    r"|(?:error|err|failure|exception)\W*$|error (?:code )?-?[1-9]\d*\b|\(?error\) |npm err(?:or|!)|err(?-i:(?<=ERR)) "
    r"|(?-i:ERROR) (?!\d)"
    r"|error (?:while|when|during|from|in (?:tool|call|function|\w+[:(])|at (?:line|or))\b"
    r"|error (?!(?:handl|logg|report|track|monitor|correct)ing\b(?!.*:))\w+ing\b"
    rf"|[^\W\d]{{0,8}}(?<![无有])(?:错误|異常|异常|錯誤|报错)(?:信息)?\s*[:：】\]](?!\s*{_NO_ERROR})",
    re.IGNORECASE,
)
_VALIDATION = re.compile(r"[1-9]\d* validation errors?(?: for |:)")
_ERROR_CODE = re.compile(
    r"(?:\w+ )?(?:E(?:NOENT|ACCES|PERM|EXIST|PIPE|NOSPC|CONN[A-Z]+|TIMEDOUT|NOTFOUND)\b|Errno -?\d+\]|WinError \d+\])"
    r"|(?:ORA|TNS)-\d{5}:|SQLSTATE\[|Msg \d+, Level 1[1-9]|E11000 |(?:WRONGTYPE|NOAUTH|NOPERM) "
)
# As in "rm: cannot remove 'a': Permission denied". A search hit starts with a file's name and a line number.
_PROGRAM = re.compile(r"(?:-?[a-z][a-z\d_-]*|/[\w/-]+): (?:line \d+: |\d+: )?(?P<message>.+)")
_PROGRAM_ERROR = re.compile(
    r"^(?:cannot|can't|could not|unable to|failed to|error:|fatal:|invalid option|unrecognized option|\(\d+\) |\*\*\* )"
    r"|(?:^|: )(?:No such file or directory|Permission denied|(?:command )?not found|Operation not permitted"
    r"|(?:Is|Not) a directory|File exists|Connection (?:refused|timed out)|No space left on device|syntax error)\b"
)
_NOT_A_PROGRAM = ("title", "subject", "summary", "note", "name", "description", "comment", "text", "log", "body")
_EXIT_CODE = re.compile(
    r"^\W{0,2}(?:(?:the )?(?:command|process|script|program)\b.{0,200}?)?"
    r"(?:exit(?:ed)?|return(?:ed)?)(?: with)?(?: non-zero)?(?: exit)?[ _]?(?:code"
    r"|status)\W{1,3}?(?P<code>-?\d{1,10})\b",
    re.IGNORECASE | re.MULTILINE,
)
_HTTP_LINE = re.compile(
    r"(?P<protocol><Response \[|(?:HTTP(?:/[\d.]+)?(?: status)?|status(?: code)?|(?:\w+ ){1,2}returned(?: HTTP"
    r"| status)?):? )?"
    r"(?P<code>[2-5]\d\d)\b[:\s-]*(?P<phrase>.*)",
    re.IGNORECASE,
)
_PHRASES = {status.value: status.phrase.lower() for status in HTTPStatus}
_LOG_LINE = re.compile(r"^\W?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?:INFO|DEBUG|WARN(?:ING)?)\b)", re.MULTILINE)
_DECORATION = re.compile(r"\x1b\[[\d;]*m|^[^\w<(/]+")


def printed_status(opening: str, ending: str) -> Status | None:
    """From the start of a text, and from its last line, where a shell tool may put the exit code."""
    opening = _DECORATION.sub("", opening)
    if exited := _EXIT_CODE.match(opening) or _EXIT_CODE.match(ending) or _exit_code_in_header(opening):
        return "failed" if int(exited["code"]) else "success"
    if _TRACEBACK.match(opening) or _VALIDATION.match(opening):
        return "failed"
    if "\n" in opening and _LOG_LINE.search(opening):
        return None
    if any(pattern.match(opening) for pattern in (_EXCEPTION, _ERROR_LABEL, _ERROR_CODE)) or _is_programs_error(
        opening
    ):
        return "failed"
    return status_in_http_line(opening)


def http_status(code: int) -> Status | None:
    """202 says only that the work was taken on."""
    if 400 <= code < 600:
        return "failed"
    return "success" if code in (200, 201, 204) else None


def _exit_code_in_header(opening: str) -> re.Match[str] | None:
    """After a few lines such as "Command: ls" or "Wall time: 1 s"."""
    for line in opening.splitlines()[:5]:
        if exited := _EXIT_CODE.match(line):
            return exited
        if not line.partition(":")[0].replace(" ", "").isalpha() or ":" not in line:
            break
    return None


def _is_programs_error(opening: str) -> bool:
    printed = _PROGRAM.match(opening)
    return bool(printed and not opening.startswith(_NOT_A_PROGRAM) and _PROGRAM_ERROR.search(printed["message"]))


def status_in_http_line(opening: str) -> Status | None:
    """A number by itself may be a count, so it needs the protocol before it or its own phrase after it."""
    if not (line := _HTTP_LINE.match(opening)):
        return None
    code, phrase = int(line["code"]), line["phrase"].lower().replace("time-out", "timeout")
    counts_things = "returned" in (line["protocol"] or "") and opening[line.end("code") :].startswith(" ")
    if (line["protocol"] and not counts_things) or phrase.startswith(_PHRASES.get(code, "\n")):
        return http_status(code)
    return None
