"""A dispatcher whose validation is sound until one of BUGS is planted in it. It shares no code with the fuzzer."""

import ast
import json
import math
import re
from datetime import date

SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["sku", "quantity", "address"],
    "properties": {
        "sku": {"type": "string", "pattern": "^[A-Z]{2}[0-9]{3}$"},
        "quantity": {"type": "integer", "minimum": 1, "maximum": 99},
        "note": {"type": "string", "maxLength": 12},
        "speed": {"enum": ["slow", "fast"]},
        "day": {"type": "string", "format": "date"},
        "tags": {"type": "array", "items": {"type": "string", "minLength": 2}, "uniqueItems": True, "maxItems": 3},
        "address": {
            "type": "object",
            "required": ["city"],
            "properties": {
                "city": {"type": "string"},
                "floors": {"type": "array", "items": {"type": "number", "minimum": 0, "exclusiveMaximum": 50}},
            },
        },
    },
}
TOOLS = [{"name": "order", "parameters": SCHEMA}]

# bug: (rule, the constraint that the finding names)
BUGS = {
    "true for an integer": ("accepted-bad-call", "quantity: type integer"),
    "fraction for an integer": ("accepted-bad-call", "quantity: type integer"),
    "null for an optional": ("accepted-bad-call", "note: type string"),
    "minimum off by one": ("accepted-bad-call", "quantity: minimum 1"),
    "maximum off by one": ("accepted-bad-call", "quantity: maximum 99"),
    "exclusive bound taken as inclusive": ("accepted-bad-call", "address.floors[]: exclusiveMaximum 50"),
    "only the first item checked": ("accepted-bad-call", "tags[]: minLength 2"),
    "length off by one": ("accepted-bad-call", "note: maxLength 12"),
    "pattern not anchored": ("accepted-bad-call", 'sku: pattern "^[A-Z]{2}[0-9]{3}$"'),
    "enum as a substring": ("accepted-bad-call", 'speed: enum ["slow", "fast"]'),
    "date by its looks": ("accepted-bad-call", 'day: format "date"'),
    "duplicates allowed": ("accepted-bad-call", "tags: uniqueItems"),
    "too many items": ("accepted-bad-call", "tags: maxItems 3"),
    "nested field not required": ("accepted-bad-call", "address.city: required"),
    "extra field ignored": ("accepted-bad-call", "no other properties"),
    "nested NaN": ("accepted-bad-call", "address.floors[]: a finite number"),
    "glued objects": ("accepted-bad-call", "JSON: two objects glued together"),
    "single quotes": ("accepted-bad-call", "JSON: single quotes"),
    "double encoding": ("accepted-bad-call", "JSON: double encoding"),
    "raises on cut-off text": ("tool-crashed", "JSON: cut off"),
    "raises on an array": ("tool-crashed", "JSON: an array at the root"),
    "raises on Chinese": ("tool-crashed", None),
    "hides a crash on an empty list": ("tool-crashed", None),
    "raises on two options together": ("tool-crashed", None),
    "refuses the maximum": ("refused-valid-call", None),
    "counts bytes": ("refused-valid-call", None),
}


class Refused(Exception):
    pass


def need(condition, field):
    if not condition:
        raise Refused(f"{field} is wrong")


def parse(text, bug):
    try:
        value = json.JSONDecoder().raw_decode(text)[0] if bug == "glued objects" else json.loads(text)
    except ValueError:
        if bug == "raises on cut-off text":
            raise
        need(bug == "single quotes" and text.startswith("{'"), "JSON")
        value = ast.literal_eval(text)
    value = json.loads(value) if bug == "double encoding" and isinstance(value, str) else value
    need(isinstance(value, dict) or (bug == "raises on an array" and isinstance(value, list)), "JSON")
    return value


def check_scalars(arguments, bug):
    quantity, sku = arguments.get("quantity"), arguments.get("sku")
    kinds = {"true for an integer": (int, bool), "fraction for an integer": (int, float)}.get(bug, (int,))
    low = 0 if bug == "minimum off by one" else 1
    high = {"maximum off by one": 100, "refuses the maximum": 98}.get(bug, 99)
    need(type(quantity) in kinds and low <= quantity <= high, "quantity")
    match = re.match if bug == "pattern not anchored" else re.fullmatch
    need(isinstance(sku, str) and match("[A-Z]{2}[0-9]{3}", sku), "sku")
    note = arguments.get("note", "")
    note = "" if note is None and bug == "null for an optional" else note
    need(isinstance(note, str), "note")
    need(len(note.encode() if bug == "counts bytes" else note) <= 12 + (bug == "length off by one"), "note")
    speed = arguments.get("speed", "slow")
    need(
        isinstance(speed, str) and speed in ("slow fast" if bug == "enum as a substring" else ["slow", "fast"]), "speed"
    )
    day = arguments.get("day", "2026-01-01")
    need(isinstance(day, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", day), "day")
    try:
        need(bug == "date by its looks" or date.fromisoformat(day), "day")
    except ValueError:
        need(False, "day")


def check_containers(arguments, bug):
    need(bug == "extra field ignored" or arguments.keys() <= SCHEMA["properties"].keys(), "a field")
    tags, address = arguments.get("tags", []), arguments.get("address")
    need(isinstance(tags, list) and all(isinstance(tag, str) for tag in tags), "tags")
    need(all(len(tag) >= 2 for tag in (tags[:1] if bug == "only the first item checked" else tags)), "tags")
    need(len(tags) <= 3 or bug == "too many items", "tags")
    need(len(set(tags)) == len(tags) or bug == "duplicates allowed", "tags")
    need(isinstance(address, dict), "address")
    need(isinstance(address.get("city", "" if bug == "nested field not required" else None), str), "city")
    need(isinstance(address.get("floors", []), list), "floors")
    for floor in address.get("floors", []):
        need(type(floor) in (int, float) and (bug == "nested NaN" or not math.isnan(floor)), "floors")
        need(not (floor < 0 or (floor > 50 if bug == "exclusive bound taken as inclusive" else floor >= 50)), "floors")


def place_order(arguments, bug):
    if bug == "raises on Chinese":
        arguments["address"]["city"].encode("latin-1")
    if bug == "raises on two options together" and "day" in arguments and "speed" in arguments:
        raise RuntimeError("no courier")
    if bug == "hides a crash on an empty list":
        try:
            arguments.get("tags", ["none"])[0]
        except Exception as error:
            return {"status": "failed", "error": {"code": "FAILED", "message": str(error)}}
    return {"status": "success", "data": {"placed": True}, "error": None}


def dispatcher(bug=None):
    def dispatch(name, text):
        try:
            arguments = parse(text, bug)
            check_scalars(arguments, bug)
            check_containers(arguments, bug)
        except Refused as refusal:
            return {"status": "failed", "error": {"code": "INVALID_ARGUMENTS", "message": str(refusal)}}
        return place_order(arguments, bug)

    return dispatch
