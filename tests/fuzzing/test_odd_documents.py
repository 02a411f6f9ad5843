"""Whatever schema or OpenAPI document comes, the outcome is a right label or a clear refusal, never a traceback."""

from contextlib import suppress
from random import Random

import pytest

import harness
from tests.fuzzing.support import findings_of, validating
from tests.fuzzing.targets.test_openapi import app

ROUNDS = 25
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]


def random_schema(random, depth):
    def inner():
        return random_schema(random, depth - 1) if depth and random.random() < 0.9 else random.choice([True, False, {}])

    bounds, sizes = [-3, 0, 1, 2.5, 10], [0, 1, 2, 5]
    makers = {
        "type": lambda: random.sample(TYPES, 2),
        "enum": lambda: random.sample([1, 2.5, "a", "", None, True, [1], {"a": 1}], 2),
        **dict.fromkeys(["const", "default"], lambda: random.choice([0, "a", None, [], {"b": 1}])),
        **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], lambda: random.choice(bounds)),
        **{
            end + what: lambda: random.choice(sizes)
            for end in ("min", "max")
            for what in ("Length", "Items", "Properties")
        },
        "multipleOf": lambda: random.choice([0.5, 3]),
        "pattern": lambda: random.choice(["^a+$", "[0-9]{2}", "^$"]),
        "format": lambda: random.choice(["date", "uri", "color"]),
        "uniqueItems": lambda: True,
        "required": lambda: random.sample("abc", 1),
        "dependentRequired": lambda: {"a": ["b"]},
        "properties": lambda: {"a": inner(), "b": inner()},
        **dict.fromkeys(["items", "additionalProperties", "not", "if", "then", "contains", "propertyNames"], inner),
        **dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], lambda: [inner(), inner()]),
    }
    chosen = random.sample(list(makers), random.randrange(6))
    return {"type": random.choice(TYPES)} | {keyword: makers[keyword]() for keyword in chosen}


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_a_random_schema_is_labelled_as_a_second_judge_labels_it(seed):
    random = Random(seed)
    schema = {"type": "object", "properties": {name: random_schema(random, 2) for name in "xyz"}}
    assert findings_of(validating(schema), tools=[{"name": "t", "parameters": schema}], examples=5) == []


def damaged(value, random):
    if not (value and isinstance(value, dict | list)) or random.random() < 0.1:
        return random.choice([None, 1, "a", [], {}, [1], {"$ref": "#/paths"}, {"$ref": 1}])
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = damaged(value[key], random)
    return copy


def test_a_damaged_openapi_document_is_read_or_refused():
    random, read = Random(0), 0
    for _ in range(ROUNDS * 20):
        document = app.openapi() | {"paths": damaged(app.openapi()["paths"], random)}
        with suppress(harness.UsageError), harness.openapi_server(document, "http://never.invalid") as server:
            read += bool(server.tools)
    assert 0 < read < ROUNDS * 20
