"""Build examples around arguments that are known to work, in place of the simplest ones."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, children, parse, put, value_at
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.inputs.space import InputSpace, Site

Kept = Mapping[KeyPath, Json]
"""Values to keep, such as ids, by their path with `first_items`."""


def first_items(path: KeyPath) -> KeyPath:
    """The same place in the first item of each array, which stands for that place in any item."""
    return tuple(0 if isinstance(key, int) else key for key in path)


def around(space: InputSpace, arguments: JsonObject, kept: Kept) -> InputSpace:
    """The same space, with each site's base as close to `arguments` as the schema allows."""
    moved = copy.copy(space)
    moved.sites = [site._replace(base=grafted(space, site, arguments, kept) or site.base) for site in space.sites]
    moved.plain = arguments
    return moved


def grafted(space: InputSpace, site: Site, onto: JsonObject, kept: Kept) -> JsonObject | None:
    """`onto` with a value of the site's shape at the site's place, and as little else changed as can be."""
    value = value_at(onto, site.path)
    is_only_shape = len(site.alternatives) == 1 and sum(other.path == site.path for other in space.sites) == 1
    if value is not MISSING and (is_only_shape or site.shape.describes(value)):
        return onto
    for length in range(len(site.path), 0, -1):
        path = site.path[:length]
        arguments = _with_value(onto, path, with_kept(value_at(site.base, path), kept, path))
        if arguments is not None and space.is_valid(arguments):
            return arguments
    arguments = with_kept(site.base, kept)
    return arguments if space.is_valid(arguments) else None


def with_kept(value: Json, kept: Kept, path: KeyPath = (), but: KeyPath | None = None) -> Json:
    """`value` stands at `path`. The place `but` is left as it is."""
    if path == but:
        return value
    if isinstance(value, dict):
        return {key: with_kept(child, kept, (*path, key), but) for key, child in value.items()}
    if isinstance(value, list):
        return [with_kept(child, kept, (*path, index), but) for index, child in children(value)]
    return kept.get(first_items(path), value)


def keeping(space: InputSpace, examples: Iterable[Example], kept: Kept) -> Iterator[Example]:
    """Each example with the kept values wherever it does not vary them on purpose, if its label stays true."""
    for example in examples:
        if not kept or example.kind == "malformed":
            yield example
            continue
        arguments = parse(example.text)
        varies_a_container = example.keyword not in ("type", "enum") and children(value_at(arguments, example.path))
        varied = None if varies_a_container else example.path
        changed = with_kept(arguments, kept, but=varied)
        base = changed if example.kind == "valid" else with_kept(example.base, kept)
        is_unchanged = changed == arguments and base == example.base
        if is_unchanged or _broken(space, changed) != _broken(space, arguments) or not space.is_valid(base):
            yield example
        else:
            yield replace(example, text=as_text(changed), base=base)


def _broken(space: InputSpace, arguments: Json) -> list[tuple[KeyPath, str]]:
    return [(violation.path, violation.keyword) for violation in space.validator.violations(arguments)]


def _with_value(arguments: JsonObject, path: KeyPath, value: Json) -> JsonObject | None:
    """None if there is no container for it."""
    container, key = value_at(arguments, path[:-1]), path[-1]
    if isinstance(container, list) and key == len(container):
        path, value = path[:-1], [*container, value]
    elif not (isinstance(container, dict) and isinstance(key, str)) and value_at(arguments, path) is MISSING:
        return None
    changed: JsonObject = put(arguments, path, value)
    return changed
