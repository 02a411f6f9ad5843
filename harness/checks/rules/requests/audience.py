"""Which providers a request is for. Their limits are errors, and those of the others are warnings."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import lru_cache
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.base.schemas import compile_pattern
from harness.checks.rules.definitions.providers import ProviderLimits, load_providers
from harness.trace.messages import Request


@dataclass(frozen=True, eq=False)
class Audience:
    format: str
    providers: list[ProviderLimits]
    """Every provider. Those that the request is for are `is_requested`."""
    id_patterns: list[Any]
    """All that a call's id is held against."""
    max_result_length: float
    """The lowest of the providers' limits."""
    is_for_an_imitation: bool
    """Whether its model is not one of the format's own provider, and its server is not known."""

    def with_limit(self, limit: str) -> list[ProviderLimits]:
        """Those that could be sent this request, and have this limit. The ones that it is for come first."""
        return _with_limit(self.providers, self.format, limit)

    def accepts_id(self, call_id: str) -> bool:
        for pattern in self.id_patterns:  # noqa: SIM110 - `all` doubles the cost, and every call comes here
            if not pattern.search(call_id):
                return False
        return True

    def accepts(self, leniency: str) -> bool:
        """Whether the request is only for providers that overlook this breach of the schema."""
        requested = [provider for provider in self.providers if provider.is_requested]
        return bool(requested) and all(provider.limits.get(leniency) for provider in requested)


def audience_of(request: Request, configured: Mapping[str, JsonObject]) -> Audience:
    """`configured` is the `providers` setting."""
    return _audience(request.format, request.host, request.model, json.dumps(configured) if configured else "{}")


@lru_cache(maxsize=256)
def _audience(format: str, host: str, model: str, configured_json: str) -> Audience:
    configured = json.loads(configured_json)
    known = _known_providers(configured_json)
    named = [provider for provider in known if provider.name in configured and _speaks(provider, format)]
    at_host = [provider for provider in known if _is_at(provider, host, model, named)]
    serving = [provider for provider in known if _speaks(provider, format)]
    meant = at_host or named or (serving if len(serving) == 1 else [])
    providers = [_for_traffic(provider, is_requested=provider in meant) for provider in known]
    id_limit = f"{format}_call_id"
    patterns = [compile_pattern(provider.limits[id_limit]) for provider in _with_limit(providers, format, id_limit)]
    if not configured:  # the built-in ones need no time limit, which costs more than the search
        patterns = [pattern.compiled for pattern in patterns]
    lengths = [provider.limits["max_result_length"] for provider in _with_limit(providers, format, "max_result_length")]
    is_foreign = any(_is_foreign(model, provider) for provider in known if format in provider.limits.get("owns", ()))
    is_for_an_imitation = is_foreign and not meant
    return Audience(format, providers, patterns, min(lengths, default=float("inf")), is_for_an_imitation)


@lru_cache(maxsize=16)
def _known_providers(configured_json: str) -> list[ProviderLimits]:
    return load_providers(json.loads(configured_json), None)


def _is_foreign(model: str, provider: ProviderLimits) -> bool:
    pattern = provider.limits.get("foreign_models")
    return bool(pattern and re.search(pattern, model, re.IGNORECASE))


def _is_at(provider: ProviderLimits, host: str, model: str, named: list[ProviderLimits]) -> bool:
    """An SDK goes to its default host whenever the base URL is not set, as in many a test, so that says less."""
    limits = provider.limits
    if host and host == limits.get("default_host"):
        project_names_others = bool(named) and provider not in named
        return not project_names_others and not _is_foreign(model, provider)
    return any(fnmatch(host, pattern) for pattern in limits.get("hosts", ()))


def _for_traffic(provider: ProviderLimits, *, is_requested: bool) -> ProviderLimits:
    """Many servers take a provider's layout of tools, so in a request the layout does not tell who is meant."""
    left_out = {"schema_key", *(() if is_requested else provider.limits.get("only_when_named", ()))}
    limits = {key: value for key, value in provider.limits.items() if key not in left_out}
    return provider._replace(limits=limits, is_requested=is_requested)


def _speaks(provider: ProviderLimits, format: str) -> bool:
    return format in provider.limits.get("formats", [format])


def _with_limit(providers: list[ProviderLimits], format: str, limit: str) -> list[ProviderLimits]:
    having = [provider for provider in providers if provider.limits.get(limit) and _speaks(provider, format)]
    return sorted(having, key=lambda provider: not provider.is_requested)
