"""The supported APIs. To add one, build its `WireFormat` in a package of its own and list it here."""

from harness.wire.anthropic import ANTHROPIC
from harness.wire.bedrock import BEDROCK, BEDROCK_ANTHROPIC
from harness.wire.chat import CHAT
from harness.wire.gemini import GEMINI
from harness.wire.ollama import OLLAMA
from harness.wire.protocol import Provider, WireFormat
from harness.wire.responses import RESPONSES

FORMATS = (CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK, BEDROCK_ANTHROPIC, OLLAMA)


def all_formats() -> tuple[WireFormat, ...]:
    """The first is the default, which stands in wherever nothing tells the format."""
    return FORMATS


def format_named(name: str) -> WireFormat:
    """The default for any other name, since a request that is no call to a supported model needs errors too."""
    for format in FORMATS:
        if format.name == name:
            return format
    return FORMATS[0]


def all_providers() -> list[Provider]:
    return list({id(format.provider): format.provider for format in FORMATS}.values())  # hashing one is slow
