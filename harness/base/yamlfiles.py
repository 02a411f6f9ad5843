"""Read YAML strictly: only what JSON would take for a number, a boolean or null is one, and no tag runs code."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from harness.base.errors import UsageError
from harness.base.files import read_json, read_text
from harness.base.jsonvalues import Json, KeyPath

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
_TAG = "tag:yaml.org,2002:"
_TEXT = _TAG + "str"


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag == _TEXT and isinstance(node, yaml.ScalarNode):  # most nodes, which need none of the bookkeeping
            return node.value
        return super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                if key.value in seen:
                    raise _refusal(f"the key {key.value!r} is repeated", key)
                seen.add(key.value)
                key.tag = _TEXT  # JSON's keys are text, so `200:` is "200"
        return super().construct_mapping(node, deep)


for _kind, _pattern, _first_characters in [
    ("null", r"~|null|Null|NULL|", [*"~nN", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", [*"tTfF"]),
    ("int", r"-?(0|[1-9][0-9]*)", [*"-0123456789"]),
    ("float", r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?", [*"-0123456789"]),
    ("merge", r"<<", ["<"]),
]:
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$"), _first_characters)

_READERS: dict[str, Callable[[str], Json]] = {
    _TAG + "null": lambda text: None,
    _TAG + "bool": lambda text: text.lower() == "true",
    _TAG + "int": int,
    _TAG + "float": float,
}

# The harmless Python tags that older vcrpy cassettes hold.
_Loader.yaml_constructors = _Loader.yaml_constructors | {
    _TAG + "python/str": _Loader.construct_yaml_str,
    _TAG + "python/unicode": _Loader.construct_yaml_str,
    _TAG + "python/tuple": _Loader.construct_yaml_seq,
}


def read_yaml(path: Path) -> Json:
    return parse_yaml(read_text(path), str(path))


def read_json_or_yaml(path: Path) -> Json:
    """JSON if its name says so, and else YAML."""
    return read_json(path) if path.suffix.lower() == ".json" else read_yaml(path)


def parse_yaml(text: str, source: str) -> Json:
    try:
        events = _events_within_limits(text)
        try:
            return _PlainReader(events).document()
        except _NotPlain:
            for _ in events:  # the rest must keep to the limits too
                pass
            return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise UsageError(f"{source}:{line}: not valid YAML: {cause}") from None
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:  # the last three: a tag on a wrong value
        raise UsageError(f"{source}: not valid YAML: {error}") from None


def line_of(text: str, path: KeyPath) -> int:
    """The line of the value at `path`, or of the nearest value around it."""
    node = yaml.compose(text, _Loader)
    line = 0
    for key in path:
        pairs = [pair for pair in node.value if pair[0].value == key] if isinstance(node, yaml.MappingNode) else []
        if pairs:
            key_node, node = pairs[0]
            line = key_node.start_mark.line
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            line = node.start_mark.line
        else:
            break
    return line + 1


def _events_within_limits(text: str) -> Iterator[Any]:
    """Refuse deep nesting and alias bombs from the event stream, before they are built."""
    values = aliased = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in iter(_Loader(text).get_event, None):
        if isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100  # a long text counts as several values
            sizes[event.anchor] = size
            values += size
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            values += 1
            sizes[event.anchor] = MAX_ALIASED_VALUES + 1  # an alias to a collection still open never ends
            if len(open_collections) > MAX_DEPTH:
                raise _refusal(f"nested deeper than {MAX_DEPTH} levels", event)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            values += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
            if aliased > MAX_ALIASED_VALUES:
                raise _refusal(f"its aliases expand to more than {MAX_ALIASED_VALUES:,} values", event)
        yield event


class _NotPlain(Exception):
    """The text has a tag, a merge or a fault, which the full loader must deal with."""


class _PlainReader:
    """Builds the value straight from the events, which is much quicker than the full loader."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchored: dict[str, Json] = {}

    def document(self) -> Json:
        self._expect(yaml.StreamStartEvent)
        self._expect(yaml.DocumentStartEvent)
        value = self._value(next(self._events))
        self._expect(yaml.DocumentEndEvent)
        self._expect(yaml.StreamEndEvent)
        return value

    def _expect(self, kind: type[yaml.Event]) -> None:
        if not isinstance(next(self._events), kind):
            raise _NotPlain

    def _value(self, event: Any) -> Json:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchored:
                raise _NotPlain
            return self._anchored[event.anchor]
        if event.tag:
            raise _NotPlain
        if isinstance(event, yaml.ScalarEvent):
            value = _unquoted_value(event.value) if event.implicit[0] else event.value
        else:
            value = self._mapping() if isinstance(event, yaml.MappingStartEvent) else self._sequence()
        if event.anchor:
            if event.anchor in self._anchored:
                raise _NotPlain
            self._anchored[event.anchor] = value
        return value

    def _sequence(self) -> list[Json]:
        items = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event))
        return items

    def _mapping(self) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        while isinstance(key := next(self._events), yaml.ScalarEvent):
            if key.tag or key.anchor or key.value == "<<" or key.value in fields:
                raise _NotPlain
            fields[key.value] = self._value(next(self._events))
        if not isinstance(key, yaml.MappingEndEvent):
            raise _NotPlain
        return fields


def _unquoted_value(text: str) -> Json:
    for tag, pattern in _Loader.yaml_implicit_resolvers.get(text[:1], ()):
        if pattern.match(text):
            if tag not in _READERS:
                raise _NotPlain
            return _READERS[tag](text)
    return text


def _refusal(problem: str, where: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=where.start_mark)
