"""JSON Schema validation by jsonschema, with no fetched `$ref`, an exact `multipleOf`, and ECMA-262 patterns."""

import json
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from harness.base.ecma import tokens_of
from harness.base.jsonvalues import Json, KeyPath, format_path
from harness.base.patterns import LimitedPattern, PatternTimeout
from harness.base.subschemas import nodes_of, resolves
from harness.base.text import clip

_MAX_VERDICTS = 10_000
_DYNAMIC_REFERENCE = re.compile(r'"\$(dynamic|recursive)Ref"')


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
            address = re.sub(r"^https(?=://json-schema.org/draft-0)", "http", schema["$schema"])  # as people write it
            draft = jsonschema.validators.validator_for({"$schema": address}, default=draft)
            # jsonschema goes back to its stock validator wherever a `$ref` leads to a `$schema`.
            schema = {key: value for key, value in schema.items() if key != "$schema"}
        try:
            draft.check_schema(schema, format_checker=None)
        except jsonschema.SchemaError as error:
            raise BadSchema(f"{format_path(error.absolute_path) or 'schema'}: {clip(error.message)}") from None
        except RecursionError:
            raise BadSchema("the schema is nested too deeply; the limit is about 64 levels") from None
        self._validator = _corrected(draft)(schema, registry=Registry(), format_checker=_formats())

    @cached_property
    def dead_ends(self) -> list[tuple[KeyPath, str]]:
        """Broken references and patterns. The metaschema allows them, and they fail once a value reaches them."""
        root = self._validator.schema
        found = []
        for node in nodes_of(root):
            reference = node.schema.get("$ref")
            if isinstance(reference, str) and not resolves(reference, root):
                found.append((node.path, f"$ref {reference!r} points at nothing in the schema"))
            for pattern in [node.schema.get("pattern", ""), *node.schema.get("patternProperties", ())]:
                try:
                    compile_pattern(pattern)
                except re.error as error:
                    found.append((node.path, f"{pattern!r} is not a regular expression: {error}"))
        return found

    def violations(self, value: Json) -> list[Violation]:
        """Every way in which the value breaks the schema. Raises BadSchema for a fault that only use reveals."""
        from jsonschema.exceptions import best_match

        try:
            errors = [best_match([error]) for error in _errors(self._validator, value)]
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


class RememberingValidator:
    """For many values that have most of their properties in common. Each value of a property is checked only once."""

    def __init__(self, validator: Validator) -> None:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        self._verdicts: dict[tuple[int, str], bool] = {}
        """By the id of a property's schema, and the `repr` of its value."""
        self._validator = plain = validator._validator
        is_draft_3 = plain.VALIDATORS["properties"] is not Draft202012Validator.VALIDATORS["properties"]
        # Draft 3 has `required` inside `properties`, and where a dynamic reference leads depends on the way to it.
        if not (is_draft_3 or _DYNAMIC_REFERENCE.search(json.dumps(plain.schema))):
            draft = validators.extend(type(plain), {"properties": self._properties})  # type: ignore[no-untyped-call]
            self._validator = draft(plain.schema, registry=Registry(), format_checker=_formats())

    def is_valid(self, value: Json) -> bool:
        """Raises PatternTimeout where that is not known, and BadSchema for a fault that only use reveals."""
        try:
            return not _errors(self._validator, value)
        except RecursionError:
            return False

    def _properties(self, validator: Any, schemas: Json, value: Json, _schema: Json) -> list[Exception]:
        from jsonschema import ValidationError

        if not isinstance(value, dict):
            return []
        verdicts = [self._fits(validator, value[name], schema) for name, schema in schemas.items() if name in value]
        return [] if all(verdicts) else [ValidationError("a property is not valid")]

    def _fits(self, validator: Any, value: Json, schema: Json) -> bool:
        key = id(schema), repr(value)
        verdict = self._verdicts.get(key)
        if verdict is None:
            verdict = not list(validator.descend(value, schema))
            if len(self._verdicts) >= _MAX_VERDICTS:
                self._verdicts.clear()
            self._verdicts[key] = verdict
        return verdict


def _errors(validator: Any, value: Json) -> list[Any]:
    from referencing.exceptions import Unresolvable

    try:
        return list(validator.iter_errors(value))
    except Unresolvable as error:
        raise BadSchema(f"$ref {error.ref!r} does not point inside the schema, and nothing is fetched") from None
    except re.error as error:
        raise BadSchema(f"a pattern is not a regular expression: {error}") from None


def validator_for(schema: Json) -> Validator:
    """Raises BadSchema. Keep the result on a hot path: the look-up serialises the schema."""
    return _validator_for_text(json.dumps(schema))


@lru_cache(maxsize=16)
def remembering(validator: Validator) -> RememberingValidator:
    """The latest are kept, since regression tests fuzz the same tool again and again."""
    return RememberingValidator(validator)


@lru_cache(maxsize=4096)
def _validator_for_text(text: str) -> Validator:
    return Validator(json.loads(text))


@lru_cache
def _corrected(draft: Any) -> Any:
    from jsonschema import validators

    keywords: dict[str, Any] = {
        "multipleOf": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
    }
    for keyword in draft.VALIDATORS.keys() & {"additionalProperties", "unevaluatedProperties"}:
        keywords[keyword] = partial(_other_properties, draft.VALIDATORS[keyword])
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
        for key in filter(compile_pattern(pattern).search, value):
            yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _other_properties(stock: Any, validator: Any, allowed: Json, value: Json, schema: Json) -> Any:
    """jsonschema's own would try `patternProperties` on the keys with `re`, and with no time limit."""
    if isinstance(value, dict) and "patternProperties" in schema:
        patterns = list(map(compile_pattern, schema["patternProperties"]))
        matched = {key: True for key in value if any(each.search(key) for each in patterns)}
        schema = {**schema, "properties": matched | schema.get("properties", {})}
        del schema["patternProperties"]
    return stock(validator, allowed, value, schema)


@lru_cache
def _formats() -> Any:
    import jsonschema

    formats = jsonschema.FormatChecker(())
    formats.checkers = dict(jsonschema.Draft202012Validator.FORMAT_CHECKER.checkers)
    formats.checks("regex", re.error)(lambda value: not isinstance(value, str) or bool(compile_pattern(value)))
    return formats


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> LimitedPattern:
    r"""It means what it means to ECMA-262: `\d` and `\w` are ASCII, and `$` is the very end. Raises `re.error`."""
    import regex

    try:
        compiled = regex.compile("".join(token.text for token in tokens_of(pattern)), regex.VERSION0)
    except regex.error as error:
        raise re.error(str(error).partition(" at position ")[0]) from None  # that is a position in the translation
    except (ValueError, OverflowError, RecursionError) as error:
        raise re.error(str(error)) from None
    return LimitedPattern(pattern, compiled)
