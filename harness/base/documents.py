"""Check what users write (settings, scenarios, cases) against our schemas, and say where it is wrong."""

import json
from functools import cache
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, format_path
from harness.base.schemas import Violation, validator_for
from harness.base.text import unknown

_SCHEMAS = Path(__file__).parent.parent / "schemas"


@cache
def published_schema(name: str) -> JsonObject:
    """One of the schemas in `harness/schemas/`, which editors can use too."""
    schema: JsonObject = json.loads((_SCHEMAS / f"{name}.schema.json").read_text(encoding="utf-8"))
    return schema


def check_document(document: Json, schema: JsonObject, source: str, *, yaml_text: str | None = None) -> None:
    """Raise a UsageError for the most useful violation. With `yaml_text`, the message gives the line."""
    violations = validator_for(schema).violations(document)
    if not violations:
        return
    # A misspelt key also makes the right one missing, and the misspelling is the better message.
    unknown_keys = [found for found in violations if found.keyword == "additionalProperties"]
    violation = _explained((unknown_keys or violations)[0])
    if yaml_text is not None:
        from harness.base.yamlfiles import line_of

        source = f"{source}:{line_of(yaml_text, violation.path)}"
    place = f" {format_path(violation.path)}:" if violation.path else ""
    raise UsageError(f"{source}:{place} {violation.message}")


def _explained(violation: Violation) -> Violation:
    if violation.keyword == "additionalProperties":
        known = violation.schema.get("properties", {})
        key = next(key for key in violation.value if key not in known)
        return violation._replace(path=(*violation.path, key), message=unknown("key", key, known))
    if violation.keyword == "enum":
        return violation._replace(message=unknown("value", violation.value, map(str, violation.schema["enum"])))
    return violation
