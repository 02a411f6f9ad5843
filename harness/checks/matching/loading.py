"""Expected calls as case and scenario files write them, with matchers written like `{"$regex": "^A"}`."""

from collections.abc import Callable
from math import isfinite

from harness.base.errors import UsageError
from harness.base.jsonvalues import MAX_DEPTH, Json, JsonObject, KeyPath, format_path, parse
from harness.base.text import clip, show, unknown
from harness.checks.matching.calls import ExpectedCall
from harness.checks.matching.matchers import match
from harness.checks.matching.values import SCALARS, Matcher, show_value

_AS_WRITTEN = SCALARS - {float}
_CALL_KEYS = {"name", "arguments"}
_PLAIN: dict[str, Callable[[Json], Matcher]] = {
    "$regex": match.regex,
    "$ignore_case": match.ignore_case,
    "$schema": match.schema,
}
_MATCHER_KEYS = {*_PLAIN, "$any", "$absent", "$one_of", "$any_order", "$approx", "$tolerance"}
_ESCAPE = "a key that really starts with $ is written with $$"


def expected_call_from(document: Json, source: str) -> ExpectedCall:
    """Read `{"name", "arguments"}`, or a bare tool name. `source` starts each error message."""
    if not isinstance(document, dict):
        if isinstance(document, ExpectedCall):
            return document
        if isinstance(document, str) and document:
            return ExpectedCall(document, {})
        raise UsageError(f'{source}: a call is written {{"name": ..., "arguments": {{...}}}}, not {show(document)}')
    if not document.keys() <= _CALL_KEYS:
        raise UsageError(f"{source}: {unknown('key', min(document.keys() - _CALL_KEYS), _CALL_KEYS)}")
    name, arguments = document.get("name"), document.get("arguments")
    if not name or not isinstance(name, str):
        raise UsageError(f'{source}: a call needs a "name", as text')
    if not isinstance(arguments, dict):
        arguments = _arguments_from_text(arguments, source)
    for key, value in arguments.items():  # most arguments are plain scalars, and need no copy
        if type(value) not in _AS_WRITTEN or "$" in key:
            arguments = expected_value_from(arguments, source, ("arguments",))
            break
    if isinstance(arguments, Matcher):
        raise UsageError(f"{source}: arguments: a matcher stands for one argument's value, not for all; {_ESCAPE}")
    return ExpectedCall(name, arguments)


def expected_value_from(value: Json, source: str, path: KeyPath = ()) -> Json:
    """A value from a file, with its matchers built and each `$$key` turned into `$key`."""
    if isinstance(value, float) and not isfinite(value):
        raise UsageError(f"{source}: {format_path(path)}: {show(value)} is not a JSON number")
    if type(value) in SCALARS:
        return value
    if len(path) > MAX_DEPTH:
        raise UsageError(f"{source}: {clip(format_path(path), 40)}: nested deeper than {MAX_DEPTH} levels")
    if isinstance(value, list):
        return [expected_value_from(item, source, (*path, index)) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if not any(map(_is_matcher_key, value)):
        return {key.removeprefix("$"): expected_value_from(item, source, (*path, key)) for key, item in value.items()}
    operands = {
        key: expected_value_from(item, source, (*path, key)) if key in ("$one_of", "$any_order") else item
        for key, item in value.items()
    }
    try:
        return _matcher(operands)
    except UsageError as error:
        raise UsageError(": ".join(filter(None, [source, format_path(path), str(error)]))) from None


def with_matchers_escaped(value: Json) -> Json:
    """A plain value as a file must hold it, so that no key is taken for a matcher."""
    if isinstance(value, dict):
        return {f"${key}" if key.startswith("$") else key: with_matchers_escaped(item) for key, item in value.items()}
    return list(map(with_matchers_escaped, value)) if isinstance(value, list) else value


def _arguments_from_text(text: Json, source: str) -> JsonObject:
    if text in (None, ""):
        return {}
    try:
        arguments = parse(text) if isinstance(text, str) else text
    except ValueError as error:
        raise UsageError(f"{source}: arguments: not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise UsageError(f"{source}: arguments: must be an object, not {show(arguments)}")
    return arguments


def _is_matcher_key(key: str) -> bool:
    return key.startswith("$") and not key.startswith("$$")


def _matcher(written: JsonObject) -> Matcher:
    for key in filter(_is_matcher_key, written):
        if key not in _MATCHER_KEYS:
            raise UsageError(f"{unknown('matcher', key, _MATCHER_KEYS)} ({_ESCAPE})")
    if written.keys() == {"$approx", "$tolerance"}:
        return match.approx(written["$approx"], written["$tolerance"])
    if written.keys() & {"$approx", "$tolerance"}:
        raise UsageError('a number within a tolerance is written {"$approx": 10, "$tolerance": 0.5}')
    if len(written) > 1:
        raise UsageError(f"a matcher stands alone in its object, but this has {', '.join(written)} ({_ESCAPE})")
    [(key, operand)] = written.items()
    if key in _PLAIN:
        return _PLAIN[key](operand)
    if key in ("$any", "$absent"):
        if operand is not True:
            raise UsageError(f"{key} takes true, not {show_value(operand)}")
        return match.any() if key == "$any" else match.absent()
    if not isinstance(operand, list):
        raise UsageError(f"{key} takes a list, not {show_value(operand)}")
    return match.one_of(*operand) if key == "$one_of" else match.any_order(operand)
