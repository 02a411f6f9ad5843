"""The endpoint that `doctor` and `score` ask: from the command line, then the environment, then `.env`."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from harness.base.errors import UsageError
from harness.base.files import read_env_file
from harness.base.redaction import REDACTED, key_redactor, keys_in_provider_url, remember_keys, url_without_keys
from harness.base.text import clip
from harness.base.urls import http_url

DEFAULT_BASE_URL = "https://api.openai.com/v1"
BASE_URL, KEY, MODEL = "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"


@dataclass(frozen=True)
class Endpoint:
    base_url: str = field(repr=False)
    model: str
    key: str = field(repr=False)
    origins: dict[str, str]
    """Where each of the three variables came from."""

    @property
    def shown_url(self) -> str:
        return key_redactor(self.key)(url_without_keys(self.base_url))

    def url(self, path: str) -> str:
        parts = urlsplit(self.base_url)
        return parts._replace(path=f"{parts.path.rstrip('/')}/{path}").geturl()

    def quote(self, text: str) -> str:
        """What the server said, on one short line. Servers echo keys, so this one is hidden however short it is."""
        text = key_redactor(self.key)(text)
        if self.key:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(self.key)}(?![A-Za-z0-9])", REDACTED, text)
        return clip(" ".join(text.split()), 300)


def read_endpoint(env_file: Path | None = None, base_url: str | None = None, model: str | None = None) -> Endpoint:
    from dotenv import find_dotenv

    if env_file is None and (found := find_dotenv(usecwd=True)):
        env_file = Path(found)
    saved = read_env_file(env_file, needed=(BASE_URL, KEY, MODEL)) if env_file else {}
    values, origins = {}, {}
    for name, flag in {BASE_URL: base_url, MODEL: model, KEY: None}.items():
        layers = {"the command line": flag, "the environment": os.environ.get(name), str(env_file): saved.get(name)}
        values[name], origins[name] = _first_given(layers)
    where = f"in the environment or in {env_file or '.env'}"
    if not values[BASE_URL] and not values[KEY]:
        raise UsageError(f"neither {BASE_URL} nor {KEY} is set {where}; set the one that your agent uses")
    if not values[MODEL]:
        raise UsageError(f"{MODEL} is not set {where}; set it, or pass --model")
    if not re.fullmatch(r"[ -~]*", values[KEY]):
        raise UsageError(f"{KEY} ({origins[KEY]}) holds a character that no key has, such as a curly quote")
    endpoint = Endpoint(values[BASE_URL] or DEFAULT_BASE_URL, values[MODEL], values[KEY], origins)
    if not http_url(endpoint.base_url) or " " in endpoint.base_url:
        raise UsageError(f"{BASE_URL} ({origins[BASE_URL]}) is not a URL such as http://localhost:11434/v1")
    remember_keys([endpoint.key, *keys_in_provider_url(endpoint.base_url)])
    return endpoint


def _first_given(layers: dict[str, str | None]) -> tuple[str, str]:
    """The value of the first layer that has one, and where it came from, in words."""
    given = [(origin, value.strip()) for origin, value in layers.items() if value and value.strip()]
    if not given:
        return "", "not set"
    origin, value = given[0]
    overridden = [other for other, other_value in given if other_value != value]
    if overridden:
        return value, f"from {origin}, overriding {overridden[0]}"
    return value, f"from {origin}"
