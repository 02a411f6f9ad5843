"""A script as it is written in YAML or JSON: under `script:` in a scenario, or in a file of its own."""

from pathlib import Path
from typing import Any

from harness.base.documents import check_document, published_schema
from harness.base.errors import UsageError
from harness.base.files import parse_json, read_text
from harness.base.jsonvalues import Json
from harness.base.yamlfiles import parse_yaml
from harness.checks.matching import ExpectedCall
from harness.model.script import say, when


def step_from(written: Json) -> Any:
    """One reply, which the scenario schema has accepted."""
    if isinstance(written, list):
        return list(map(step_from, written))
    if "when" in written:
        return when(written["when"], *map(step_from, written["then"]), repeat=written.get("repeat", False))
    if "say" in written:
        return say(written["say"])
    arguments = written.get("arguments", {})
    if isinstance(arguments, str):
        return ExpectedCall(written["name"], {}, raw_arguments=arguments, id=written.get("id"))
    return ExpectedCall(written["name"], arguments, id=written.get("id"))


def load_script(path: Path) -> list[Any]:
    """The file holds a list of replies, bare or under `script`."""
    text, is_json = read_text(path), path.suffix.lower() == ".json"
    document = (parse_json if is_json else parse_yaml)(text, str(path))
    if not document:
        raise UsageError(f"{path}: holds no replies")
    schema: Json = {"$ref": "#/$defs/replies"}
    if isinstance(document, dict):
        schema = {"properties": {"script": schema}, "additionalProperties": False}
    schema["$defs"] = published_schema("scenario")["$defs"]
    check_document(document, schema, str(path), yaml_text=None if is_json else text)
    try:
        return list(map(step_from, document["script"] if isinstance(document, dict) else document))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
