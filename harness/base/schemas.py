"""JSON Schema validation by jsonschema, with no fetched `$ref`, an exact `multipleOf`, and Unicode patterns."""

import json
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from harness.base.jsonvalues import Json, KeyPath, format_path
from harness.base.patterns import LimitedPattern, PatternTimeout, python_pattern
from harness.base.subschemas import nodes_of, resolves
from harness.base.text import clip

_ASCII_RANGES = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_ESCAPE_CLASS_END_OR_BRACE = r"\\[pPN]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\$|\{(?![0-9]*,?[0-9]*\})"


class BadSchema(ValueError):
    """The schema itself is invalid, or refers to something outside itself."""


class Violation(NamedTuple):
    path: KeyPath
    keyword: str
    message: str
    value: Json
    schema: Json
    """The subschema that holds the broken keyword."""
    timed_out: bool = False
    """A pattern ran out of time, so the value is not known to be valid, nor to be invalid."""

    def __str__(self) -> str:
        return f"{format_path(self.path)}: {self.message}" if self.path else self.message


class Validator:
    """Checks values against one schema. Get one from `validator_for`, which builds each only once."""

    def __init__(self, schema: Json) -> None:
        import jsonschema
        from referencing import Registry

        draft: Any = jsonschema.Draft202012Validator
        if isinstance(schema, dict) and isinstance(schema.get("$schema"), str):
            draft = jsonschema.validators.validator_for(schema, default=draft)
            # jsonschema goes back to its stock validator wherever a `$ref` leads to a `$schema`.
            schema = {key: value for key, value in schema.items() if key != "$schema"}
        try:
            draft.check_schema(schema, format_checker=None)
        except jsonschema.SchemaError as error:
            raise BadSchema(f"{format_path(error.absolute_path) or 'schema'}: {clip(error.message)}") from None
        except RecursionError:
            raise BadSchema("the schema is nested too deeply") from None
        formats = jsonschema.Draft202012Validator.FORMAT_CHECKER
        self._validator = _corrected(draft)(schema, registry=Registry(), format_checker=formats)

    @cached_property
    def dead_ends(self) -> list[tuple[KeyPath, str]]:
        """Broken references and patterns. The metaschema allows them, and they fail once a value reaches them."""
        import regex

        root = self._validator.schema
        found = []
        for node in nodes_of(root):
            reference = node.schema.get("$ref")
            if isinstance(reference, str) and not resolves(reference, root):
                found.append((node.path, f"$ref {reference!r} points at nothing in the schema"))
            for pattern in [node.schema.get("pattern", ""), *node.schema.get("patternProperties", ())]:
                try:
                    compile_pattern(pattern)
                except regex.error as error:
                    found.append((node.path, f"{pattern!r} is not a regular expression: {error}"))
        return found

    def violations(self, value: Json) -> list[Violation]:
        """Every way in which the value breaks the schema. Raises BadSchema for a fault that only use reveals."""
        import regex
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            errors = [best_match([error]) for error in self._validator.iter_errors(value)]
        except Unresolvable as error:
            raise BadSchema(f"$ref {error.ref!r} does not point inside the schema, and nothing is fetched") from None
        except (re.error, regex.error) as error:
            raise BadSchema(f"a pattern is not a regular expression: {error}") from None
        except PatternTimeout as error:
            return [Violation(path=(), keyword="pattern", message=str(error), value=None, schema={}, timed_out=True)]
        except RecursionError:
            return [Violation(path=(), keyword="$ref", message="nested too deeply", value=None, schema={})]
        return [
            Violation(
                path=tuple(error.absolute_path),
                keyword=str(error.validator),
                message=clip(error.message),
                value=error.instance,
                schema=error.schema,
            )
            for error in errors
        ]


def validator_for(schema: Json) -> Validator:
    """Raises BadSchema. Keep the result on a hot path: the look-up serialises the schema."""
    return _validator_for_text(json.dumps(schema))


@lru_cache(maxsize=4096)
def _validator_for_text(text: str) -> Validator:
    return Validator(json.loads(text))


@lru_cache
def _corrected(draft: Any) -> Any:
    from jsonschema import validators

    keywords = {
        "multipleOf": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": partial(_additional_properties, draft.VALIDATORS["additionalProperties"]),
    }
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _multiple_of(validator: Any, step: float, value: Json, _schema: Json) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _pattern(validator: Any, pattern: str, value: Json, _schema: Json) -> Iterator[Exception]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not compile_pattern(pattern).search(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, schemas: Json, value: Json, _schema: Json) -> Iterator[Exception]:
    for pattern, schema in schemas.items() if isinstance(value, dict) else ():
        for key in filter(_key_pattern(pattern).search, value):
            yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _additional_properties(stock: Any, validator: Any, allowed: Json, value: Json, schema: Json) -> Any:
    """jsonschema's own would try `patternProperties` on the keys with no time limit."""
    if isinstance(value, dict) and "patternProperties" in schema:
        patterns = list(map(_key_pattern, schema["patternProperties"]))
        value = {key: item for key, item in value.items() if not any(each.search(key) for each in patterns)}
        schema = {"properties": schema.get("properties", {})}
    return stock(validator, allowed, value, schema)


def _key_pattern(pattern: str) -> LimitedPattern:
    """One of `patternProperties`, read by `re` if it can be, as jsonschema does for `unevaluatedProperties`."""
    try:
        return python_pattern(pattern)
    except re.error:
        return compile_pattern(pattern)


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> LimitedPattern:
    r"""A schema's pattern as ECMA-262 reads it: `\p{L}` works, `\d` and `\w` are ASCII, and `$` is the very end."""
    import regex

    def translate(token: Any) -> str:
        text: str = token[0]
        if text.startswith("["):
            return regex.sub(r"\\.", lambda escape: _ASCII_RANGES.get(escape[0], escape[0]), text)
        if text.lower() in _ASCII_RANGES:
            negation = "^" if text.isupper() else ""
            return f"[{negation}{_ASCII_RANGES[text.lower()]}]"
        return {"$": r"\Z", "{": r"\{"}.get(text, text)  # to `regex`, a bare {id} asks for a fuzzy match

    return LimitedPattern(pattern, regex.compile(regex.sub(_ESCAPE_CLASS_END_OR_BRACE, translate, pattern)))
