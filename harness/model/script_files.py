"""A script as it is written in YAML or JSON: under `script:` in a scenario, or in a file of its own."""

from pathlib import Path
from typing import Any, NamedTuple

from harness.base.documents import check_document, published_schema
from harness.base.errors import UsageError
from harness.base.files import parse_json, read_text
from harness.base.jsonvalues import Json, JsonObject
from harness.base.yamlfiles import parse_yaml
from harness.checks.matching import ExpectedCall
from harness.model.script import ReplyPart, say, when


class ScriptFile(NamedTuple):
    replies: list[Any] | None
    faults: list[JsonObject]
    """For each, the arguments of `Model.fault`."""


def step_from(written: Json) -> Any:
    """One reply, which the scenario schema has accepted."""
    if isinstance(written, list):
        return list(map(step_from, written))
    if "when" in written:
        return when(written["when"], *map(step_from, written["then"]), repeat=written.get("repeat", False))
    counts = {name: int(count) for name, count in written.get("usage", {}).items()}  # the schema accepts 1.0
    return _part_from(written).with_usage(**counts)


def load_script(path: Path) -> ScriptFile:
    """The file holds a list of replies, or a table with `script`, `faults` or both."""
    text, is_json = read_text(path), path.suffix.lower() == ".json"
    document = (parse_json if is_json else parse_yaml)(text, str(path))
    if not document:
        raise UsageError(f"{path}: holds no replies")
    schema: Json = {"$ref": "#/$defs/replies"}
    if isinstance(document, dict):
        schema = {"properties": {"script": schema, "faults": {"$ref": "#/$defs/faults"}}, "additionalProperties": False}
    schema["$defs"] = published_schema("scenario")["$defs"]
    check_document(document, schema, str(path), yaml_text=None if is_json else text)
    table = document if isinstance(document, dict) else {"script": document}
    try:
        replies = list(map(step_from, table["script"])) if "script" in table else None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return ScriptFile(replies, table.get("faults", []))


def _part_from(written: Json) -> ReplyPart:
    if "say" in written:
        return say(written["say"])
    arguments = written.get("arguments", {})
    if isinstance(arguments, str):
        return ExpectedCall(written["name"], {}, raw_arguments=arguments, id=written.get("id"))
    return ExpectedCall(written["name"], arguments, id=written.get("id"))
