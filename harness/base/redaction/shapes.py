"""What a value says of itself: whether it has the shape of a known credential, or looks like a token at all."""

import re

from harness.base.redaction.marks import REDACTED

_NOT_ONLY_WORDS = r"(?=[\w-]{0,80}?(?:[A-Za-z0-9]{16}|(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{8}))"
_SHAPES = (
    r"sk-[\w-]{8,}\.\.\.[\w-]{8,}",  # as a failed assert shows a long key
    rf"(?:sk|xai|pplx|nvapi|tvly|csk)-(?=[\w-]*\d){_NOT_ONLY_WORDS}[\w-]{{20,}}",  # OpenAI and other model providers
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
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\w\s+/=\\]*-----END [A-Z ]*KEY-----|[\w\r\n+/=]+)",
)
# A shape starts a word. An escape such as \n or %20 ends in a letter or a digit, and is no part of the word.
_SHAPE = re.compile(rf"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))(?:{'|'.join(_SHAPES)})", re.ASCII)
_WEBHOOK = re.compile(
    r"(/services/T[A-Z0-9]{6,}/B[A-Z0-9]{6,}/|slack\.com/(?:triggers|workflows)/(?:\w+/){2,3}"  # Slack
    r"|/api(?:/v\d+)?/webhooks/\d{15,}/|/IncomingWebhook/|/bot/v2/hook/"  # Discord, Teams, Lark
    r"|/hooks/catch/\d+/|/with/key/|\.make\.com/(?=[a-z0-9]{32}))[\w-]{6,}"  # Zapier, IFTTT, Make
)
"""The group is what stays. It tells one webhook from another."""
_LONG_TAIL = re.compile(r"[-_.:/][\w-]{16}", re.ASCII)
_OTHER_SIGNS = re.compile(r"A(?:KIA|SIA|BSK|Iza|TATT)")

_SCHEME = re.compile(r"(?i)^(?:bearer|basic|token|bot|api-?key|key) +(?=\S+$)")
_NO_TOKEN = re.compile(rf'[\s"\\]|{REDACTED}|^[/~]\w+/|^\w+://|^0x[0-9a-fA-F]{{40}}$|^[\d.:+-]+$')
_RANDOM = re.compile(
    r"(?=[A-Za-z]{0,99}\d)(?=\d{0,99}[A-Za-z])[A-Za-z0-9]{16}"
    r"|^(?=.*[a-z][A-Z])(?=.*\d)[\w=+-]{20,}$"  # base64
    r"|^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
)


def without_shapes(text: str) -> str:
    if not _may_hold_shape(text):
        return text
    return _WEBHOOK.sub(rf"\1{REDACTED}", _SHAPE.sub(REDACTED, text))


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


def _may_hold_shape(text: str) -> bool:
    """True for every text that holds one, and much quicker than the search."""
    if "sk-" in text or "dapi" in text or ".eyJ" in text or "-----BEGIN" in text or "/hooks/" in text:
        return True
    return bool(_LONG_TAIL.search(text) or _OTHER_SIGNS.search(text))
