"""Gather the rules: the built-in ones, and those in the modules that the `plugins` setting names."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.base.usercode import load_module
from harness.checks.audit import crosscheck, integrity
from harness.checks.expectations import unmet
from harness.checks.rule import DECLARED, Rule, all_declared
from harness.checks.rules import (
    arguments,
    cassettes,
    coverage,
    effects,
    endings,
    executions,
    gates,
    grounding,
    history,
    leaks,
    names,
    network,
    pairing,
    playback,
    progress,
    receipts,
    tasks,
    text_style,
    values,
)
from harness.checks.rules.claims import unbacked
from harness.checks.rules.definitions import constraints, descriptions, refusals, schemas, similarity
from harness.checks.rules.fuzzing import rules as fuzzing
from harness.checks.rules.requests import shapes
from harness.checks.trials import isolation, requests, results, trimming, unplayed
from harness.settings import Settings

# A module of rules is listed here, and nowhere else. Findings on a Trace are shown in this order.
_ON_A_TRACE = (
    names,
    pairing,
    history,
    receipts,
    arguments,
    leaks,
    text_style,
    progress,
    executions,
    values,
    effects,
    unbacked,
)
_ON_A_RUN = (shapes, unmet, tasks, playback, cassettes, network, endings, integrity, crosscheck, grounding)
_ON_A_SUITE = (gates, coverage)
_IN_A_TRIAL = (requests, results, trimming, isolation, unplayed)
_ON_TOOLS = (schemas, constraints, descriptions, similarity, refusals, fuzzing)


def _rules_in(module: ModuleType) -> Iterator[Rule]:
    """Those that it declares or imports, also in a list such as DECLARED."""
    for value in vars(module).values():
        if type(value) is Rule:
            yield value
        elif type(value) in (list, tuple) and value and type(value[0]) is Rule:
            yield from value


def _built_in_rules() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for module in (*_ON_A_TRACE, *_ON_A_RUN, *_ON_A_SUITE, *_IN_A_TRIAL, *_ON_TOOLS):
        for rule in _rules_in(module):
            if rules.setdefault(rule.name, rule) is not rule:
                raise ValueError(f"{module.__name__} declares the rule {rule.name} a second time")
    return rules


BUILT_IN: Mapping[str, Rule] = _built_in_rules()


def rules_for(settings: Settings) -> Mapping[str, Rule]:
    """Every rule by name, the project's own last."""
    if not settings.plugins:
        return BUILT_IN
    rules = dict(BUILT_IN)
    for plugin in settings.plugins:
        for rule in _plugin_rules(plugin, settings):
            if rules.setdefault(rule.name, rule) is not rule:
                other = "a built-in rule" if rule.name in BUILT_IN else "another rule"
                raise UsageError(f"plugins: {plugin}: {other} is named {rule.name!r} already")
    return rules


def check_settings(settings: Settings) -> None:
    """Load the plugins and check the graded names now, so that no agent runs for nothing."""
    rules_for(settings)
    check_rule_names(settings)


def check_rule_names(settings: Settings, names: Iterable[str] = ()) -> None:
    """Refuse a name, among these or in the `rules` setting, that is no rule's. It would have no effect."""
    for name in (*settings.rules, *names):
        if name not in BUILT_IN and name not in (known := rules_for(settings)):
            source = f"{settings.graded_in[name]}: rules: " if name in settings.graded_in else ""
            raise UsageError(source + unknown("rule", name, known, listed_in="the harness's docs/reference/rules.md"))


def _plugin_rules(plugin: str, settings: Settings) -> list[Rule]:
    declared_before = len(all_declared)
    try:
        module = load_module(plugin, also_in=settings.root)
    except UsageError as error:
        raise UsageError(f"plugins: {error}") from error
    vars(module).setdefault(DECLARED, []).extend(all_declared[declared_before:])
    modules = [module]
    if hasattr(module, "__path__"):  # a package has the rules of the submodules that it imports
        modules += [inner for name, inner in list(sys.modules.items()) if name.startswith(f"{plugin}.")]
    rules = [rule for each in modules for rule in _rules_in(each)]
    if not rules:
        raise UsageError(f"plugins: {plugin} declares no rule; mark each with @harness.rule(...)")
    return rules
