import json

import jsonschema_rs

import harness


def findings_of(target, **options):
    """Errors and warnings alike."""
    try:
        return harness.fuzz(target, **options).findings
    except harness.CheckFailed as failure:
        return failure.findings


def rules_of(target, **options):
    return {found.rule for found in findings_of(target, **options)}


def tool_taking(required=(), **properties):
    return [{"name": "t", "parameters": {"type": "object", "properties": properties, "required": list(required)}}]


def strict_json(text):
    """The object, or None."""

    def refuse(constant):
        raise ValueError(constant)

    try:
        value = json.loads(text, parse_constant=refuse)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def validating(schema, body=lambda arguments: {"status": "success"}, refusal=None):
    """A dispatcher that validates with jsonschema-rs, which the fuzzer does not use, and records what it got."""
    validator = jsonschema_rs.validator_for(schema, validate_formats=True)

    def dispatch(name, text):
        dispatch.sent.append(text)
        arguments = strict_json(text)
        if arguments is None or not validator.is_valid(arguments):
            return refusal or {"status": "failed", "error": {"code": "INVALID_ARGUMENTS", "message": "no"}}
        return body(arguments)

    dispatch.sent = []
    return dispatch


def sequence_in(found):
    return [call["name"] for call in found.details.get("sequence", ())]
