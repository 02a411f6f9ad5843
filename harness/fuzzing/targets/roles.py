"""What a tool does, as declared or else as its name suggests. A name never decides whether a tool may run."""

from harness.base.jsonvalues import JsonObject
from harness.base.words import words_of
from harness.fuzzing.targets.target import Target
from harness.settings import Settings
from harness.wire.fields import as_object

_READING_VERBS = (
    "get list search find read show view fetch retrieve lookup look describe query inspect peek check count dump"
)
_REPORTS = "status state balance balances details info summary report history stats snapshot inventory overview"
_ENDING_VERBS = "cancel delete remove close archive destroy drop void revoke terminate purge clear reset deactivate"
_CHANGING_VERBS = (
    "set update create add change edit put mark save send post write adjust transfer move sync submit file record "
    "restore apply toggle pop"
)


def side_effects_of(name: str, target: Target, settings: Settings) -> str | None:
    """Why the tool needs the opt-in."""
    policy = settings.policy_for(name)
    by_settings = "the settings give it side effects" if policy.side_effects or policy.needs_consent else None
    return target.side_effects.get(name) or by_settings


def is_idempotent(name: str, target: Target, settings: Settings) -> bool:
    return settings.policy_for(name).idempotent or _hints(name, target).get("idempotentHint") is True


def reads_only(name: str, target: Target, settings: Settings) -> bool:
    """Where side effects are declared for some tools, the others are taken to have none."""
    if side_effects_of(name, target, settings):
        return False
    if _hints(name, target).get("readOnlyHint") or _reads_something(name):
        return True
    is_declared = name not in target.undeclared and any(
        side_effects_of(each, target, settings) for each in target.tools
    )
    return is_declared and not (_changes_something(name) or is_idempotent(name, target, settings))


def ends_something(name: str) -> bool:
    """Such as `cancel_order`, after which other tools may have nothing left to work on."""
    return bool(set(words_of(name)[:2]) & set(_ENDING_VERBS.split())) or name.startswith(("取消", "删除", "关闭"))


def _hints(name: str, target: Target) -> JsonObject:
    return as_object(target.tools[name].raw.get("annotations"))


def _changes_something(name: str) -> bool:
    """Such as `set_status`, `get_or_create_cart` or `check_in`."""
    words = words_of(name)
    if words[:2] in (["check", "in"], ["check", "out"]) or {"and", "or"} & set(words):
        return True
    return ends_something(name) or bool(set(words[:1]) & set(_CHANGING_VERBS.split()))


def _reads_something(name: str) -> bool:
    """Such as `get_order`, `orders.list` or `account_balance`."""
    words = words_of(name)
    if _changes_something(name):
        return False
    if name.startswith(("查", "获取", "搜索", "列出")):
        return True
    return bool(set(words[:2]) & set(_READING_VERBS.split()) or set(words[-1:]) & set(_REPORTS.split()))
