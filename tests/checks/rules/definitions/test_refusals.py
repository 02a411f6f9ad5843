import pytest

from tests.support.definitions import TEXT, anthropic, graded, mcp, openai, schema

BARE_ARRAY = schema({"ids": {"type": "array"}})
CLOSED = {"additionalProperties": False, "required": ["order_id"]}


@pytest.mark.parametrize(
    ("tool", "limit", "providers"),
    [
        (openai(BARE_ARRAY), "array_needs_items", ["openai", "gemini"]),
        (openai(schema({"ids": {"anyOf": [{"type": ["array", "null"]}]}})), "array_needs_items", ["openai", "gemini"]),
        (openai(schema(anyOf=[{"required": ["order_id"]}])), "refused_at_root", ["openai", "anthropic"]),
        (openai(name="查询订单"), "tool_name", ["openai", "anthropic", "gemini"]),
        (openai(name="orders.query"), "tool_name", ["openai", "anthropic"]),
        (openai(name="q" * 65), "tool_name", ["openai"]),
        (openai(name="q" * 129), "tool_name", ["openai", "anthropic", "gemini"]),
        (openai(schema(additionalProperties=False), strict=True), "strict_needs_required", ["openai"]),
        (openai(schema(required=["order_id"]), strict=True), "strict_needs_closed", ["openai", "anthropic"]),
        (
            openai(
                schema({"order_id": {"$ref": "#/$defs/id", "title": "Id"}}, **CLOSED, **{"$defs": {"id": TEXT}}), True
            ),
            "strict_needs_bare_ref",
            ["openai"],
        ),
        (anthropic(schema({"ids[]": TEXT})), "property_name", ["anthropic"]),
        (
            anthropic(schema({"order_id": TEXT | {"maxLength": 9}}, **CLOSED), strict=True),
            "refused_when_strict",
            ["anthropic"],
        ),
    ],
)
def test_what_the_tools_own_provider_refuses_is_one_error_with_its_sources(lint, tool, limit, providers):
    (found,) = lint([tool]).json["findings"]
    assert (found["rule"], found["severity"], found["limit"]) == ("provider-refuses", "error", limit)
    assert found["providers"] == providers
    assert [source[:8] for source in found["sources"]] == ["https://"] * len(providers)


def test_a_strict_tool_must_give_each_property_a_type(lint):
    (found, _) = lint([openai(schema({"order_id": {}}, **CLOSED), strict=True)]).json["findings"]
    assert (found["severity"], found["limit"]) == ("error", "strict_needs_type")


def test_near_misses_and_built_in_tools_pass(lint):
    union = schema({"ids": {"anyOf": [{"type": "array", "items": TEXT}, TEXT]}})
    tools = [openai(union, name="q" * 64, description="List ids."), openai(schema(**CLOSED), strict=True)]
    assert graded(lint([*tools, {"type": "web_search"}, {"type": "bash_20250124", "name": "bash"}])) == []


def test_a_name_that_every_provider_refuses_is_an_error_in_any_format(lint):
    assert graded(lint([mcp(name="query the order")])) == [("provider-refuses", "error")]


@pytest.mark.parametrize(
    ("tool", "flags", "severities"),
    [
        (mcp(BARE_ARRAY), [], ["warning"]),
        (anthropic(BARE_ARRAY), [], ["warning"]),
        (mcp(BARE_ARRAY), ["--provider", "gemini"], ["error"]),
        (openai(BARE_ARRAY), ["--provider", "anthropic"], []),
        (openai(BARE_ARRAY), ["--provider", "none"], []),
    ],
)
def test_another_providers_limit_is_a_warning_until_it_is_named(lint, tool, flags, severities):
    assert [severity for _, severity in graded(lint([tool], *flags))] == severities


def test_too_many_tools_is_an_error_only_for_a_named_provider(lint):
    tools = [openai(name=f"tool{number}", description=f"Open door {number}.") for number in range(129)]
    assert graded(lint(tools[:128], "--provider", "openai")) == []
    assert graded(lint(tools)) == [("provider-refuses", "warning")]
    assert graded(lint(tools, "--provider", "openai")) == [("provider-refuses", "error")]


def test_settings_lift_a_limit_and_add_a_provider(lint):
    settings = "[tool.harness.providers]\nopenai.array_needs_items = false\nGateway.max_description_length = 10"
    done = lint([openai(BARE_ARRAY)], "--provider", "openai", "--provider", "Gateway", settings=settings)
    (found,) = done.json["findings"]
    assert (found["providers"], found["sources"]) == (["Gateway"], ["[tool.harness.providers.Gateway]"])


@pytest.mark.parametrize(
    ("flags", "settings", "said"),
    [
        (["--provider", "antropic"], "", "did you mean 'anthropic'"),
        ([], "[tool.harness.providers.openai]\nmax_tool = 1", "did you mean 'max_tools'"),
        ([], "[tool.harness.providers.openai]\ntool_name = '('", "providers.openai.tool_name"),
    ],
)
def test_a_mistake_in_naming_a_limit_is_misuse(lint, flags, settings, said):
    done = lint([mcp()], *flags, settings=settings)
    assert (done.returncode, said in done.stderr) == (2, True)
