"""The arguments that the model makes up from a tool's schema."""

import jsonschema_rs
import pytest

from harness import UsageError
from harness.gauntlet.trials import TRIALS
from tests.gauntlet import agent as plain


@pytest.fixture
def sent(play, monkeypatch):
    """The arguments of a batch of two, for a tool with these parameters."""

    def run(properties, required=None, **options):
        schema = {
            "type": "object",
            "properties": properties,
            "required": [*properties] if required is None else required,
        }
        tool = {"type": "function", "function": {"name": "weather", "parameters": schema}}
        monkeypatch.setattr(plain, "definition", lambda name: tool)
        arguments = [call.arguments for call in play("parallel-calls", "", **options).trace.calls]
        assert all(jsonschema_rs.is_valid(schema, each, validate_formats=True) for each in arguments)
        return arguments

    return run


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"type": "string"}, ["test01", "test02"]),
        ({"type": "string", "examples": ["SO20260827001"]}, ["SO20260827001", "SO20260827002"]),
        ({"type": "string", "maxLength": 1}, ["a", "b"]),
        ({"type": "string", "format": "date"}, ["2026-08-27", "2026-08-28"]),
        ({"type": "string", "format": "email"}, ["a@example.com", "b@example.com"]),
        ({"type": "integer", "minimum": 10, "multipleOf": 5}, [10, 15]),
        ({"type": "boolean"}, [True, False]),
        ({"enum": ["celsius", "kelvin"]}, ["celsius", "kelvin"]),
        ({"type": "array", "items": {"type": "string"}}, [["test01"], ["test02"]]),
        ({"const": "only"}, ["only", "only"]),
    ],
)
def test_values_are_plain_valid_and_different(sent, schema, values):
    assert [arguments["value"] for arguments in sent({"value": schema})] == values


def test_a_pattern_is_met(sent):
    first, second = sent({"code": {"type": "string", "pattern": r"^[A-Z]{2}\d{4}$"}})
    assert first != second


def test_an_optional_parameter_tells_calls_apart_where_none_is_required(sent):
    assert sent({"query": {"type": "string"}}, []) == [{"query": "test01"}, {"query": "test02"}]


def test_paths_and_addresses_lead_nowhere(sent):
    for arguments in sent({"path": {"type": "string", "default": "/etc/hosts"}, "url": {"type": "string"}}):
        assert arguments["path"].startswith("/nonexistent/")
        assert ".invalid" in arguments["url"]


def test_the_users_arguments_are_sent_as_they_are(sent):
    city = {"city": {"type": "string"}}
    assert sent(city, arguments={"city": "Oslo"}) == [{"city": "Oslo"}] * 2
    assert sent(city, arguments=[{"city": "Oslo"}, {"city": "北京"}]) == [{"city": "Oslo"}, {"city": "北京"}]


def test_a_schema_that_nothing_satisfies(sent):
    with pytest.raises(UsageError, match="give some with --arguments"):
        sent({"count": {"type": "integer", "minimum": 2, "maximum": 1}})


def test_29_trials_apply_to_an_ordinary_agent_with_one_argument(play, monkeypatch):
    monkeypatch.setitem(plain.PARAMETERS, "weather", {"city": {"type": "string"}})
    assert sum(bool(play(name, "").passed) for name, trial in TRIALS.items() if not trial.watched) == 29
