"""What has changed between the tools of two requests. They are paired by name, wherever they stand."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from harness.base.jsonvalues import Json, equal
from harness.checks.rules.cassettes import RequestChange
from harness.model.cassettes.mismatches.value_changes import value_diff
from harness.trace.messages import ToolSpec
from harness.trace.tools import Tools
from harness.wire.fields import as_object

_ALIKE = 0.8


def tool_changes(old: Tools, new: Tools) -> Iterator[RequestChange]:
    added = [name for name in new if name not in old]
    new_names = {name: name for name in old if name in new}
    for name in old:
        if name in new:
            continue
        if renamed := next((other for other in added if _is_renamed(old[name], new[other])), None):
            added.remove(renamed)
            new_names[name] = renamed
            yield RequestChange(f"the tool {name} was renamed to {renamed}", moves_tools=True)
        else:
            yield RequestChange(f"the tool {name} was removed", moves_tools=True)
    yield from (RequestChange(f"the tool {name} was added", moves_tools=True) for name in added)
    for name, new_name in new_names.items():
        yield from _definition_changes(old[name], new[new_name])
    before = [new_names[name] for name in old if name in new_names]
    after = [name for name in new if name in before]
    if before != after:
        diff = value_diff(" ".join(before), " ".join(after))
        yield RequestChange("the tools were reordered", diff, moves_tools=True)


def _is_renamed(old: ToolSpec, new: ToolSpec) -> bool:
    """Many tools take the same arguments, so a description that is there decides."""
    has_same_schema = equal(_untitled(old.parameters), _untitled(new.parameters))
    if old.description and new.description:
        old_words = old.description.replace(old.name, new.name).split()
        likeness = SequenceMatcher(None, old_words, new.description.split()).ratio()
        return likeness == 1 or (has_same_schema and likeness >= _ALIKE)
    has_arguments = bool(as_object(new.parameters).get("properties"))
    return has_same_schema and has_arguments and old.description == new.description


def _untitled(schema: Json) -> Json:
    """Frameworks make a schema's title from the tool's name."""
    return {key: value for key, value in schema.items() if key != "title"} if isinstance(schema, dict) else schema


def _definition_changes(old: ToolSpec, new: ToolSpec) -> Iterator[RequestChange]:
    keeps_its_name = old.name == new.name
    description = value_diff(old.description, new.description)
    schema = value_diff(*(tool.parameters if keeps_its_name else _untitled(tool.parameters) for tool in (old, new)))
    if description:
        yield RequestChange(f"the description of the tool {new.name} changed", description)
    if schema:
        yield RequestChange(f"the schema of the tool {new.name} changed", schema)
    other = value_diff(_settings_of(old), _settings_of(new))
    if other and keeps_its_name and not (description or schema):
        yield RequestChange(f"the definition of the tool {new.name} changed", other)


def _settings_of(tool: ToolSpec) -> Json:
    """A cache mark stands on the last tool, and so moves when one is added."""
    return {key: value for key, value in tool.raw.items() if key != "cache_control"}
