"""The `[tool.harness]` table of pyproject.toml. A test can override any of it with the same keys."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from harness.base.documents import check_document, published_schema
from harness.base.errors import UsageError
from harness.base.files import read_env_file, read_toml
from harness.base.jsonvalues import Json, JsonObject
from harness.base.patterns import LimitedPattern
from harness.base.redaction import REDACTED, Redactor, key_redactor, keys_among
from harness.base.urls import host_pattern
from harness.base.usercode import load_object
from harness.settings.contracts import Contract, build_contract, compile_patterns


@dataclass(frozen=True, slots=True)
class ToolPolicy:
    side_effects: bool = False
    idempotent: bool = False
    needs_consent: bool = False
    retries: int | None = None
    claims: tuple[LimitedPattern, ...] = ()
    record: bool = False

    @property
    def must_happen_once(self) -> bool:
        return self.side_effects and not self.idempotent


_NO_POLICY = ToolPolicy()


@dataclass(frozen=True, slots=True)
class Settings:
    """The validated keys of `[tool.harness]`. Pass `model.settings` to another Model to give it the same ones."""

    root: Path = field(default_factory=Path.cwd)
    cassettes: str = "cassettes"
    cassette_format: int = 2
    reports: str = "reports"
    placeholder_keys: bool = True
    rules: Mapping[str, str] = field(default_factory=dict)
    graded_in: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each entry of `rules` was written, for the message about a name that is no rule's."""
    plugins: tuple[str, ...] = ()
    timeout: float | None = None
    contract: Contract | None = None
    tool_contracts: Mapping[str, Contract | None] = field(default_factory=dict)
    tools: Mapping[str, ToolPolicy] = field(default_factory=dict)
    _said_to_be_harmless: frozenset[str] = frozenset()
    """The tools for which `side_effects = false` is written out. In a ToolPolicy that is also the default."""
    volatile_fields: tuple[str, ...] = ()
    volatile_patterns: tuple[LimitedPattern, ...] = ()
    redact: tuple[LimitedPattern, ...] = ()
    redact_with: str | Callable[[str], str] | None = None
    upstream: str | None = None
    providers: Mapping[str, JsonObject] = field(default_factory=dict)
    record_hosts: tuple[str, ...] = ()
    network: str = "allow"
    shorten_backoff: bool = True
    answer_tools: tuple[str, ...] = ()
    prices: Mapping[str, Json] = field(default_factory=dict)

    def contract_for(self, tool: str) -> Contract | None:
        return self.tool_contracts.get(tool, self.contract)

    def policy_for(self, tool: str) -> ToolPolicy:
        return self.tools.get(tool, _NO_POLICY)

    def environment(self) -> dict[str, str]:
        """The process's variables, over those of the project's `.env`."""
        saved = read_env_file(path) if (path := self.root / ".env").is_file() else {}
        return saved | dict(os.environ)

    def redactor(self, *keys: str) -> Redactor:
        """Hides credentials, those of `.env` and these `keys` too, and whatever `redact` and `redact_with` name."""
        hide_keys = key_redactor(*keys, *_saved_keys(self.root / ".env"))
        # Imported only now, so that reading the settings runs no code.
        custom = load_object(self.redact_with) if isinstance(self.redact_with, str) else self.redact_with
        if not (self.redact or custom):
            return hide_keys

        def own(text: str) -> str:
            for pattern in self.redact:
                text = pattern.sub(REDACTED, text)
            return custom(text) if custom else text

        return replace(hide_keys, own=own)

    def with_contract(self, given: Json, source: str) -> "Settings":
        """A contract as written in the settings, or the name of a JSON or YAML file."""
        if given is None:
            return self
        if not (isinstance(given, str | Path) and Path(given).suffix):
            return self.updated({"contract": given}, source)
        from harness.base.yamlfiles import read_json_or_yaml

        if not (contract := read_json_or_yaml(Path(given))):
            raise UsageError(f"{given}: holds no contract")
        return self.updated({"contract": contract}, str(given))

    def updated(self, table: JsonObject, source: str) -> "Settings":
        """These settings with more on top. Tables merge, lists grow, and anything else is replaced."""
        if not table:
            return self
        written = {key: value for key, value in table.items() if not (key == "redact_with" and callable(value))}
        check_document(written, published_schema("settings"), source)
        changes: dict[str, Any] = dict(table)
        if "contract" in table:
            changes["contract"] = build_contract(table["contract"], source)
        for key in ("rules", "providers", "prices"):
            changes[key] = {**getattr(self, key), **table.get(key, {})}
        for key in ("volatile_patterns", "redact"):
            changes[key] = getattr(self, key) + compile_patterns(table.get(key, ()), f"{source}: {key}")
        for key in ("volatile_fields", "plugins", "record_hosts", "answer_tools"):
            changes[key] = (*getattr(self, key), *table.get(key, ()))
        for host in table.get("record_hosts", ()):
            if not host_pattern(host):
                raise UsageError(f'{source}: record_hosts: {host!r} is not a host such as "shop.example:8080"')
        changes["graded_in"] = {**self.graded_in, **dict.fromkeys(table.get("rules", ()), source)}
        changes["tools"], changes["tool_contracts"] = dict(self.tools), dict(self.tool_contracts)
        for name, options in table.get("tools", {}).items():
            policy, where = dict(options), f"{source}: tools.{name}"
            if "contract" in policy:
                changes["tool_contracts"][name] = build_contract(policy.pop("contract"), where)
            if "claims" in policy:
                policy["claims"] = compile_patterns(policy["claims"], f"{where}.claims", re.IGNORECASE)
            changes["tools"][name] = replace(self.policy_for(name), **policy)
        harmless = {name for name, options in table.get("tools", {}).items() if options.get("side_effects") is False}
        return replace(self, **changes, _said_to_be_harmless=self._said_to_be_harmless | harmless)


def _saved_keys(env_file: Path) -> tuple[str, ...]:
    try:
        return _keys_in_file(env_file, env_file.stat().st_mtime_ns) if env_file.is_file() else ()
    except (OSError, UsageError):  # whatever needs the file says what is wrong with it
        return ()


@lru_cache(8)
def _keys_in_file(env_file: Path, version: int) -> tuple[str, ...]:
    return tuple(keys_among(read_env_file(env_file)))


def load_settings(start: Path | None = None) -> Settings:
    """The settings of the nearest pyproject.toml at or above `start`, by default the current folder."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if (path := folder / "pyproject.toml").is_file():
            tools = read_toml(path).get("tool", {})
            table = tools.get("harness", {}) if isinstance(tools, dict) else None
            if not isinstance(table, dict):
                raise UsageError(f"{path}: tool.harness must be a table, headed [tool.harness]")
            return Settings(root=folder).updated(table, f"{path} [tool.harness]")
    return Settings(root=start)
