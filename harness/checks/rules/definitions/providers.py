"""Each provider's limits on tools and requests: providers.toml, overridden by the `providers` setting."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject, KeyPath
from harness.base.schemas import compile_pattern
from harness.base.text import unknown

_BUILT_IN = Path(__file__).with_name("providers.toml")
_NO_PROVIDER = "none"


class ProviderLimits(NamedTuple):
    name: str
    limits: JsonObject
    sources: dict[str, str]
    """For each limit, the page that documents it or the setting that gave it."""
    is_requested: bool
    """Whether the user named this provider, which makes each of its limits an error."""


class BrokenLimit(NamedTuple):
    limit: str
    """Its key in providers.toml."""
    path: KeyPath
    what: str
    """Completes the sentence "openai refuses ..."."""
    fix: str


def load_providers(configured: Mapping[str, JsonObject], names: Iterable[str] | None) -> list[ProviderLimits]:
    """The named providers, or all of them if `names` is None. `configured` is the `providers` setting."""
    built_in = tomllib.loads(_BUILT_IN.read_text(encoding="utf-8"))
    known = list({**built_in, **configured})
    wanted = known if names is None else [name for name in dict.fromkeys(names) if name != _NO_PROVIDER]
    providers = []
    for name in wanted:
        if name not in known:
            raise UsageError(unknown("provider", name, [*known, _NO_PROVIDER]))
        limits, overrides = built_in.get(name, {}), configured.get(name, {})
        _check_patterns(name, overrides)
        sources = limits.get("sources", {}) | dict.fromkeys(overrides, f"[tool.harness.providers.{name}]")
        providers.append(ProviderLimits(name, limits | overrides, sources, is_requested=names is not None))
    return providers


def _check_patterns(name: str, limits: JsonObject) -> None:
    for key in limits:
        if key not in ("tool_name", "property_name") and not key.endswith("_call_id"):
            continue
        try:
            compile_pattern(limits[key])
        except re.error as error:
            raise UsageError(f"providers.{name}.{key}: {limits[key]!r} is not a regular expression: {error}") from None
