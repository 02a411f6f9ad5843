"""Take `$ref`, `allOf`, `anyOf`, `oneOf` and `if` out of the top of a schema, leaving a list of plain alternatives.

The result may allow more than the schema does. That is safe, since the real validator labels every example.
"""

import json
import re
from collections.abc import Iterable
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from harness.base.jsonvalues import Json, JsonObject, equal
from harness.base.schemas import BadSchema

MAX_ALTERNATIVES = 64
_MAX_RECURSIONS = 2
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
        """An empty list if nothing satisfies the schema, or if it recurses too deeply."""
        if not isinstance(schema, dict):
            return [Alternative({}, followed)] if schema else []
        # A value must satisfy one alternative of each group.
        groups = [self.alternatives(part, followed) for part in schema.get("allOf", ())]
        if reference := schema.get("$ref"):
            if followed.count(reference) >= _MAX_RECURSIONS and self._is_recursive(reference):
                return []
            groups.append(self.alternatives(self._lookup(reference), (*followed, reference)))
        for branches in _branch_lists(schema):
            groups.append([found for branch in branches for found in self.alternatives(branch, followed)])
        result = [Alternative(_normalised(schema), followed)]
        for group in groups:
            pairs = islice(product(result, group), MAX_ALTERNATIVES)
            result = [_merged(left, right) for left, right in pairs]
        return result

    def _lookup(self, reference: str) -> Json:
        try:
            return self._resolver.lookup(reference).contents
        except Unresolvable:
            raise BadSchema(f"$ref {reference!r} does not point inside the schema, and nothing is fetched") from None

    def _find_references(self, reference: str) -> set[str]:
        return set(re.findall(r'"\$ref": "([^"]*)"', json.dumps(self._lookup(reference), ensure_ascii=False)))

    def _is_recursive(self, reference: str) -> bool:
        reached: set[str] = set()
        waiting = [reference]
        while waiting:
            new = self._references_in(waiting.pop()) - reached
            reached |= new
            waiting += new
        return reference in reached


def _branch_lists(schema: JsonObject) -> list[list[Json]]:
    lists = [schema[key] for key in ("anyOf", "oneOf") if key in schema]
    if "if" in schema:
        lists.append([schema.get("else", True), {"allOf": [schema["if"], schema.get("then", True)]}])
    return lists


def _normalised(schema: JsonObject) -> JsonObject:
    """A schema's own keywords, written in one way for all drafts."""
    keywords = {key: value for key, value in schema.items() if key not in _COMBINERS}
    if isinstance(keywords.get("type"), str):
        keywords["type"] = [keywords["type"]]
    if "const" in keywords:
        keywords["enum"] = [keywords.pop("const")]
    if isinstance(keywords.get("items"), list):
        keywords["prefixItems"] = keywords["items"]
        keywords["items"] = keywords.pop("additionalItems", True)
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if keywords.get(exclusive) is True:  # in draft 4 it is a flag on the bound
            del keywords[exclusive]
            keywords[exclusive] = keywords.pop(bound)
        elif keywords.get(exclusive) is False:
            del keywords[exclusive]
    if "dependencies" in keywords and all(isinstance(names, list) for names in keywords["dependencies"].values()):
        keywords["dependentRequired"] = keywords.pop("dependencies")
    for unevaluated, plain in (("unevaluatedProperties", "additionalProperties"), ("unevaluatedItems", "items")):
        if unevaluated in keywords:
            keywords.setdefault(plain, keywords.pop(unevaluated))
    return keywords


def _merged(left: Alternative, right: Alternative) -> Alternative:
    keywords = dict(left.keywords)
    for keyword, value in right.keywords.items():
        keywords[keyword] = _intersection(keyword, keywords[keyword], value) if keyword in keywords else value
    return Alternative(keywords, followed=max(left.followed, right.followed, key=len))


def with_integer(types: Iterable[str]) -> set[str]:
    """The types, and "integer" too if "number" is among them."""
    names = set(types)
    return names | {"integer"} if "number" in names else names


def _intersection(keyword: str, left: Json, right: Json) -> Json:
    """The value of a keyword that allows only what both values allow. Where there is none, the left one is kept."""
    match keyword:
        case "type":
            shared = with_integer(left) & with_integer(right)
            return [name for name in dict.fromkeys([*left, *right]) if name in shared]
        case "enum":
            return [value for value in left if any(equal(value, other) for other in right)]
        case "required":
            return list(dict.fromkeys([*left, *right]))
        case "properties":
            in_both = {name: {"allOf": [left[name], right[name]]} for name in left if name in right}
            return {**left, **right, **in_both}
        case "items" | "additionalProperties":
            return False if left is False or right is False else {"allOf": [left, right]}
        case "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties":
            return max(left, right)
        case "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties":
            return min(left, right)
    return left
