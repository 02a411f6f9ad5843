"""One expected call, and whether one actual call answers it."""

from dataclasses import dataclass, replace
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import clip
from harness.checks.matching.values import expected_value, named_keys_fit, show_value
from harness.trace.messages import Call
from harness.trace.tools import qualified
from harness.trace.usage import stated_usage


@dataclass(frozen=True, slots=True)
class ExpectedCall:
    """What `call` returns: a tool call that a test expects, or that a scripted model makes.

    As an expectation, it allows any value for an argument that it does not name.
    """

    name: str
    """The name of the tool."""
    arguments: JsonObject
    """The values or matchers, by argument."""
    raw_arguments: str | None = None
    """The text that `with_raw` set."""
    id: str | None = None
    """The id that `with_id` set."""
    usage: tuple[int, int] = (0, 0)
    """The input and output tokens that a script reports."""

    def with_raw(self, text: str) -> "ExpectedCall":
        """Return the same call with exactly this text as its arguments, such as cut-off JSON."""
        return replace(self, raw_arguments=text)

    def with_id(self, id: str) -> "ExpectedCall":
        """Return the same call with this id, for use in a script. Expectations ignore ids."""
        return replace(self, id=id)

    def with_usage(self, *, input_tokens: int = 0, output_tokens: int = 0) -> "ExpectedCall":
        """Return the same call, for which a script reports these token counts. Expectations ignore them."""
        return replace(self, usage=stated_usage(input_tokens, output_tokens))

    def __repr__(self) -> str:
        return describe(self)


def call(name: str, /, **arguments: Any) -> ExpectedCall:
    """Describe a call to the tool `name`, as a reply in `model.script` or as an expectation with matchers."""
    if not isinstance(name, str):
        raise UsageError(f"call() takes the tool's name first, as text, not {name!r}")
    return ExpectedCall(name, expected_value(arguments))


def matches(expected: ExpectedCall, actual: Call) -> bool:
    """Malformed arguments match nothing, except a call `with_raw` the very same text."""
    if expected.name != actual.name and expected.name != qualified(actual._namespace, actual.name):
        return False
    if expected.raw_arguments is not None:
        return expected.raw_arguments == actual.raw_arguments
    arguments = actual.arguments
    return arguments is not None and named_keys_fit(expected.arguments, arguments)


def describe(call: ExpectedCall | Call, limit: int = 200) -> str:
    """A call as short text: `pay(to="a", amount=10)`."""
    arguments = call.arguments
    if arguments is None or (isinstance(call, ExpectedCall) and call.raw_arguments is not None):
        inside = str(call.raw_arguments)
    else:
        inside = ", ".join([f"{key}={show_value(value)}" for key, value in arguments.items()])
    return f"{call.name}({clip(inside, limit)})"
