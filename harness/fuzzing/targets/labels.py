"""Which examples are still valid, or still invalid, once they are encoded as an HTTP request.

A URL, a header and a form hold only text. There 1 and "1" are the same, and so are null and an absent value.
"""

from contextlib import suppress

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse, put, value_at, value_text
from harness.base.schemas import validator_for
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.targets.encoding import delimiter_of, encode, goes_as_json, lenient_object
from harness.sources.openapi import Operation, OperationParameter


def keeps_its_label(operation: Operation, example: Example) -> bool:
    try:
        request = encode(operation, example.text)
    except ValueError:
        return False
    arguments = lenient_object(example.text)
    if arguments is None:  # malformed text goes as the body, so the body must be all that the request needs
        needs_parameters = any(parameter.required for parameter in operation.parameters.values())
        return operation.body_required and operation.body_key is None and not needs_parameters
    if example.kind != "malformed" and not _is_read_alike(operation, example, arguments):
        return False
    if example.keyword == "required" and request.body == b"" and not operation.body_required:
        return False  # an empty form is no body, which is allowed
    sent_as_text = {key: each for key, each in operation.parameters.items() if _is_text(each, key, example, arguments)}
    faulty_key = example.path[0] if example.kind != "valid" and example.path else None
    for key, value in arguments.items():
        if key in sent_as_text and not _survives_encoding(sent_as_text[key], value, is_faulty=key == faulty_key):
            return False
    return faulty_key not in sent_as_text or _is_invalid_as_text(operation, example, arguments)


def _is_text(parameter: OperationParameter, key: str, example: Example, arguments: JsonObject) -> bool:
    """An object goes into a form as JSON. But in a field for text, that is only more text."""
    is_of_another_type = example.keyword == "type" and example.path == (key,)
    return not goes_as_json(parameter, arguments.get(key)) or (parameter.style == "field" and is_of_another_type)


def _is_read_alike(operation: Operation, example: Example, arguments: JsonObject) -> bool:
    if operation.other_reading is None:
        return True
    is_valid = not validator_for(operation.other_reading).violations(arguments)
    return is_valid == (example.kind == "valid")


def _survives_encoding(parameter: OperationParameter, value: Json, *, is_faulty: bool) -> bool:
    if value is None or value == [] or value == {}:  # these arrive as absent
        return not (parameter.required or is_faulty)
    if value == "":  # many servers read this as absent too, which is invalid exactly if the parameter is required
        return parameter.required == is_faulty
    if not isinstance(value, list | dict):
        return True
    delimiter = delimiter_of(parameter)
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, list | dict) or item in (None, ""):
            return False
        if delimiter and delimiter in value_text(item):
            return False
    return True


def _is_invalid_as_text(operation: Operation, example: Example, arguments: JsonObject) -> bool:
    """Whether the faulty value is invalid in every way in which a server might read its text."""
    value = value_at(arguments, example.path)
    if value is MISSING or isinstance(value, list | dict):
        return example.keyword not in ("type", "additionalProperties")
    readings: list[Json] = [value_text(value)]
    if value in (0, 1):
        readings.append(bool(value))
    with suppress(ValueError):
        readings.append(parse(value_text(value)))
    readings += [[reading] for reading in readings]  # a list of one item
    if example.keyword == "type":
        readings.append({})  # an exploded object with none of its keys
    validator = validator_for(operation.spec.parameters)
    return all(validator.violations(put(arguments, example.path, reading)) for reading in readings)
