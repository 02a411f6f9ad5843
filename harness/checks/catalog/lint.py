"""Rules that `harness lint` reports."""

from harness.checks.catalog.rule import Rule
from harness.checks.findings import Cause

_CAUSE = Cause.TOOL_DEFINITION

RULES: dict[str, Rule] = {
    "invalid-schema": Rule("error", _CAUSE, "correct the schema; until then no argument can be checked against it"),
    "non-object-schema": Rule("error", _CAUSE, 'write the schema as {"type": "object", "properties": {...}}'),
    "undefined-required": Rule("error", _CAUSE, "define the property, or take its name out of `required`"),
    "invalid-default": Rule("error", _CAUSE, "a model that copies the default is refused; correct it or the schema"),
    "invalid-enum": Rule("error", _CAUSE, "a model that picks this value is refused; correct it or the schema"),
    "impossible-bounds": Rule("error", _CAUSE, "no value can pass; the two may be swapped"),
    "duplicate-tool": Rule("error", _CAUSE, "rename one; prefix the tools of each server with that server's name"),
    "provider-refuses": Rule("error", _CAUSE, "change the tool, or the limit under [tool.harness.providers]"),
    "unknown-keyword": Rule("warning", _CAUSE, "a misspelt keyword is ignored, so what it says does not hold"),
    "missing-description": Rule("warning", _CAUSE, "a model knows only the names, the descriptions and the schema"),
    "vague-description": Rule("warning", _CAUSE, "say what the tool does, to what, and when to use it"),
    "similar-tools": Rule("warning", _CAUSE, "merge them, or say in each description when to use the other"),
}
