"""Take `$ref`, `allOf`, `anyOf`, `oneOf` and `if` out of the top of a schema, leaving a list of plain alternatives.

The result may allow more than the schema does. That is safe, since the real validator labels every example.
"""

import json
import re
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from harness.base.jsonvalues import Json, JsonObject, equal
from harness.base.schemas import BadSchema

MAX_ALTERNATIVES = 64
_RECURSIONS = 2
_COMBINERS = ("$ref", "allOf", "anyOf", "oneOf", "if", "then", "else")


class Alternative(NamedTuple):
    keywords: JsonObject
    followed: tuple[str, ...]
    """The references that led here."""


class Flattener:
    def __init__(self, root: JsonObject) -> None:
        self._resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
        self._references_in = cache(self._find_references)

    def alternatives(self, schema: Json, followed: tuple[str, ...]) -> list[Alternative]:
        if not isinstance(schema, dict):
            return [Alternative({}, followed)] if schema else []
        groups = [self.alternatives(part, followed) for part in schema.get("allOf", ())]
        if reference := schema.get("$ref"):
            if followed.count(reference) >= _RECURSIONS and self._is_recursive(reference):
                return []
            groups.append(self.alternatives(self._lookup(reference), (*followed, reference)))
        choices = [schema[key] for key in ("anyOf", "oneOf") if key in schema]
        if "if" in schema:
            choices.append([schema.get("else", True), {"allOf": [schema["if"], schema.get("then", True)]}])
        groups += [[found for part in parts for found in self.alternatives(part, followed)] for parts in choices]
        result = [Alternative(_modern(schema), followed)]
        for group in groups:
            pairs = islice(product(result, group), MAX_ALTERNATIVES)
            result = [
                Alternative(_merged(a.keywords, b.keywords), max(a.followed, b.followed, key=len)) for a, b in pairs
            ]
        return result

    def _lookup(self, reference: str) -> Json:
        try:
            return self._resolver.lookup(reference).contents
        except Unresolvable:
            raise BadSchema(f"$ref {reference!r} does not point inside the schema, and nothing is fetched") from None

    def _find_references(self, reference: str) -> set[str]:
        return set(re.findall(r'"\$ref": "([^"]*)"', json.dumps(self._lookup(reference), ensure_ascii=False)))

    def _is_recursive(self, reference: str) -> bool:
        reached, fresh = set[str](), {reference}
        while fresh := {found for each in fresh for found in self._references_in(each)} - reached:
            reached |= fresh
        return reference in reached


def _modern(schema: JsonObject) -> JsonObject:
    """A schema's own keywords, in one spelling for all drafts."""
    keywords = {key: value for key, value in schema.items() if key not in _COMBINERS}
    if isinstance(keywords.get("type"), str):
        keywords["type"] = [keywords["type"]]
    if "const" in keywords:
        keywords["enum"] = [keywords.pop("const")]
    if isinstance(keywords.get("items"), list):
        keywords["prefixItems"], keywords["items"] = keywords["items"], keywords.pop("additionalItems", True)
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(keywords.get(exclusive), bool) and keywords.pop(exclusive):
            keywords[exclusive] = keywords.pop(bound)
    if all(isinstance(names, list) for names in keywords.get("dependencies", {"": None}).values()):
        keywords["dependentRequired"] = keywords.pop("dependencies")
    for old, new in (("unevaluatedProperties", "additionalProperties"), ("unevaluatedItems", "items")):
        if old in keywords:
            keywords.setdefault(new, keywords.pop(old))
    return keywords


def _merged(left: JsonObject, right: JsonObject) -> JsonObject:
    return {**left, **right, **{key: _both(key, left[key], right[key]) for key in left if key in right}}


def _both(keyword: str, left: Json, right: Json) -> Json:
    match keyword:
        case "type":
            widened = [{*types, "integer"} if "number" in types else {*types} for types in (left, right)]
            return [name for name in dict.fromkeys([*left, *right]) if name in widened[0] & widened[1]]
        case "enum":
            return [value for value in left if any(equal(value, other) for other in right)]
        case "required":
            return list(dict.fromkeys([*left, *right]))
        case "properties":
            return {**left, **right, **{name: {"allOf": [left[name], right[name]]} for name in left if name in right}}
        case "items" | "additionalProperties":
            return False if left is False or right is False else {"allOf": [left, right]}
        case "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties":
            return max(left, right)
        case "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties":
            return min(left, right)
    return left
