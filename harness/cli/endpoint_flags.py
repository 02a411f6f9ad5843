"""The flags that `doctor` and `score` share."""

from collections.abc import Callable

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject, parse
from harness.wire.asking import api_clients


def add_endpoint_flags(add: Callable[..., object]) -> None:
    add(
        "--format",
        choices=list(api_clients()),
        help="the model's API (default: inferred from the base URL or the environment, or else chat)",
    )
    add(
        "--base-url",
        metavar="URL",
        help="the API's base URL (default: the provider's variable, such as OPENAI_BASE_URL)",
    )
    add(
        "--param", metavar="KEY=VALUE", action="append", help="a request parameter, such as max_tokens=1000; repeatable"
    )


def parameters_from(pairs: list[str]) -> JsonObject:
    parameters = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key and equals):
            raise UsageError(f"--param takes KEY=VALUE, such as temperature=0, not {pair!r}")
        try:
            parameters[key] = parse(text)
        except ValueError:
            parameters[key] = text
    return parameters
