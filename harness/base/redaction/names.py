"""What counts as a credential: by its shape, or by the name that it goes under."""

import re
from functools import lru_cache

from harness.base.jsonvalues import JsonObject

REDACTED = "REDACTED"

_SHAPES = (
    r"sk-[\w-]{8,}\.\.\.[\w-]{8,}",  # as a failed assert shows a long key
    r"(?:sk|xai|pplx|nvapi|tvly|csk)-(?=[\w-]*\d)[\w-]{20,}",  # OpenAI, Anthropic and other model providers
    r"gsk_\w{20,}",  # Groq
    r"(?:hf|r8|npm|ntn|whsec|sbp|lin_api|dop_v1|shp(?:at|ca|pa|ss))_[A-Za-z0-9]{30,}",  # Hugging Face, npm and others
    r"(?:github_pat|lsv2_(?:pt|sk)|pcsk)_\w{30,}",  # GitHub, LangSmith, Pinecone
    r"gh[opsur]_[A-Za-z0-9]{30,}",  # GitHub
    r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",  # GitLab
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"(?:xox[abeprs]|xapp)-\d[\w-]{10,}",  # Slack
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"ABSK[A-Za-z0-9+/]{40,}=*",  # Bedrock
    r"AIza[\w-]{35}",  # Google
    r"(?:ya29\.|GOCSPX-)[\w-]{20,}(?:\.[\w-]{8,})*",  # Google's OAuth
    r"SG\.[\w-]{20,}\.[\w-]{30,}",  # SendGrid
    r"(?:pypi-AgE|ATATT3)[\w=-]{40,}",  # PyPI, Atlassian
    r"dapi[0-9a-f]{32}",  # Databricks
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",  # a JSON Web Token
    r"(?<=hooks\.slack\.com/services/)[\w/]{20,}",
    r"(?<=discord\.com/api/webhooks/)\d+/[\w-]{30,}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\w\s+/=\\]*-----END [A-Z ]*KEY-----|[\w\r\n+/=]+)",
)
# A shape starts a word. An escape such as \n or %20 ends in a letter or a digit, and is no part of the word.
SHAPE = re.compile(rf"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))(?:{'|'.join(_SHAPES)})", re.ASCII)
_LONG_TAIL = re.compile(r"[-_.:/][\w-]{16}", re.ASCII)
_OTHER_SIGNS = re.compile(r"A(?:KIA|SIA|BSK|Iza|TATT)")

_THEN = r"""(?:\s*[:=>]|[\\"'])"""
_SIGNS_OF_A_NAME = {
    word: re.compile(word + rest)
    for word, rest in {
        "key": rf'(?:=|(?<!"key)s?{_THEN})',
        "token": rf"(?:{_THEN}|(?<=api.token)s|(?<=access.token)s)",
        "secret": rf"s?{_THEN}",
        "pass": rf"(?:words?|wd|phrase)?{_THEN}",
        "pwd": _THEN,
        "auth": rf"(?:ori[sz]ation|entication)?{_THEN}",
        "credential": rf"s?{_THEN}",
        "cookie": rf"s?{_THEN}",
        "jwt": _THEN,
        "bearer": rf"(?: |{_THEN})",
        "sig": rf"(?:=|nature{_THEN})",
        "code": "(?:=|.?verifier)",
        "assertion": _THEN,
        "appid": "=",
        "connection": ".?string",
        "grant_type": "",
        "headers": _THEN,
        "server_label": "",
        "--": "[a-z][a-z-]* ",
        "://": r"[^/@\s]*@",
    }.items()
}
"""One of these is in any text, in lower case, in which the functions below would find a credential."""

_KINDS_OF_KEY = "api|access|secret|private|subscription|account|functions|signing|encryption|master|auth|app|consumer"
_KINDS_OF_TOKEN = "access|refresh|id|auth|authorization|api|bearer|session|security|oauth|bot|private|sas"
_ALWAYS = re.compile(
    rf"(?:^|_)(?:(?:{_KINDS_OF_KEY})_?key|(?:{_KINDS_OF_TOKEN})_?token|client_assertion|code_verifier)$"
    r"|(?:password|passwd|passphrase|secret|connection_?string)$"
)
_IF_TOKEN_LIKE = re.compile(
    r"(?:^|_)(?:auth|authori[sz]ation|authentication|credentials?|cookies?|jwt|bearer|pwd|pass|passwords|secrets"
    r"|(?:api|access|secret)_?(?:keys|tokens))$|token$"
)
_ORDINARY = re.compile(
    r"^(?:is|has|needs?|requires?|use|show|get|set|reset|change|check|forgot|send|create|delete|rotate)_[a-z]+$"
    r"|(?:^|_)(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta|skip|resume|scroll"
    r"|progress|idempotency|request|sort|partition|cache|websocket|public|stop|eos|bos|pad)_?(?:token|key)$"
)
_SIGNATURE = re.compile(r"(?:^|_)(?:sig|signature)$")
_IF_RANDOM = re.compile(r"(?:^|_)key$|^(?:code|appid|assertion)$")
_HOLDERS = re.compile(r"(?:^|_)(?:auth|authentication|authorization|credentials?|secrets?|api_?keys?|password)$")
_HELD = ("key", "value", "encoded_api_key", "pass")
_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "mcp-protocol-version")

_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token|bot|api-?key|key) +(?=\S+$)")
_STAND_IN = re.compile(rf"(?i)|{REDACTED}|str|string|password|none|null|true|false|[*•.]+|<[\w -]+>|\$?\{{+[\w. ]+\}}+")
_NO_TOKEN = re.compile(rf'[\s"\\]|{REDACTED}|^[/~]\w+/|^\w+://|^0x[0-9a-fA-F]{{40}}$|^[\d.:+-]+$')
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}|^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


def may_hold_shape(text: str) -> bool:
    """True for every text that holds a shape, and much quicker than the search for one."""
    if "sk-" in text or "dapi" in text or ".eyJ" in text or "-----BEGIN" in text:
        return True
    return bool(_LONG_TAIL.search(text) or _OTHER_SIGNS.search(text))


def may_hold_name(text: str) -> bool:
    """True for every text that gives a value to a credential's name."""
    return _holds_sign_of_name(text) if len(text) > 200 else _short_text_holds_sign_of_name(text)


def _holds_sign_of_name(text: str) -> bool:
    lowered = text.lower()
    for word, pattern in _SIGNS_OF_A_NAME.items():  # noqa: SIM110 (a generator would double the time)
        if word in lowered and pattern.search(lowered):
            return True
    return False


_short_text_holds_sign_of_name = lru_cache(4096)(_holds_sign_of_name)


def is_token_like(value: str) -> bool:
    """Whether a value is so unlike a word, a number or a path that it can be hidden wherever it occurs."""
    if len(value) < 8 or _NO_TOKEN.search(value):
        return False
    if value.isalpha():
        return len(value) >= 20 and value.isascii()
    return len(value) >= 12 or any(map(str.isdigit, value))


def is_random(value: str) -> bool:
    """A stricter test, for a value whose name says little."""
    return is_token_like(value) and bool(_RANDOM.search(value))


def without_scheme(value: str) -> str:
    """The token in `Bearer TOKEN` and the like."""
    return _SCHEME.sub("", value.strip())


def is_credential(name: str, value: str) -> bool:
    """For a field of JSON or a variable. `password` always holds one, and `token` only where its value looks so."""
    certainty = _certainty(name)
    if certainty == "always":
        return not _STAND_IN.fullmatch(value)
    if certainty != "if token-like":
        return False
    return is_token_like(without_scheme(value)) or ("cookie" in name.lower() and "=" in value)


def is_credential_parameter(name: str, value: str) -> bool:
    """For a query or a form, where a signature is one too, and a `key` or a `code` may be."""
    certainty = _certainty(name)
    if certainty == "signature":
        return is_token_like(value)
    if certainty == "if random":
        return is_random(value)
    return is_credential(name, value)


def is_credential_header(name: str, value: str) -> bool:
    if _certainty(name) == "if random" or "auth" in name.split("-"):
        return is_token_like(without_scheme(value))
    return is_credential_parameter(name, value)


def is_credential_name(name: str) -> bool:
    """Whether the name alone says so."""
    return _certainty(name) == "always"


def may_name_credential(name: str) -> bool:
    return _certainty(name) is not None


def credential_fields(fields: JsonObject, name: str, parent: JsonObject) -> list[str]:
    """The keys of an object that hold a credential. The object is the field `name` of `parent`."""
    if name == "headers" and (parent.get("type") == "mcp" or "server_url" in parent):  # sent on to a hosted tool
        return [key for key, value in fields.items() if isinstance(value, str) and key.lower() not in _PLAIN_HEADERS]
    holds = is_credential
    if name.endswith("headers"):
        holds = is_credential_header
    elif name == "form" or "grant_type" in fields:
        holds = is_credential_parameter
    found = [key for key, value in fields.items() if _certainty(key) and _is_scalar(value) and holds(key, str(value))]
    if _is_holder(name) or fields.get("type") == "api_key":
        found += [key for key in _HELD if isinstance(fields.get(key), str)]
    if "server_label" in fields and isinstance(fields.get("authorization"), str):
        found.append("authorization")
    if isinstance(value := fields.get("value"), str) and is_credential(str(fields.get("name")), value):
        found.append("value")
    return found


def _is_scalar(value: object) -> bool:
    """A small number under such a name is a count or a flag."""
    return isinstance(value, str) or (isinstance(value, int) and value >= 1000)


@lru_cache(4096)
def _certainty(name: object) -> str | None:
    words = _in_snake_case(str(name))
    if _ORDINARY.search(words):
        return None
    kinds = {"always": _ALWAYS, "if token-like": _IF_TOKEN_LIKE, "signature": _SIGNATURE, "if random": _IF_RANDOM}
    return next((kind for kind, pattern in kinds.items() if pattern.search(words)), None)


@lru_cache(4096)
def _is_holder(name: str) -> bool:
    return bool(_HOLDERS.search(_in_snake_case(name)))


def _in_snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name[-80:]).lower().strip("_")
