"""An environment of its own for each peer, and one with the harness as a user would install it."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

_HERE = Path(__file__).resolve().parent
_OPENAI, _PYTEST = (f"{name}=={version(name)}" for name in ("openai", "pytest"))  # the same on both sides of a pair
_REQUIREMENTS = {
    "harness": [f"toolcall-harness @ {_HERE.parent.as_uri()}", _OPENAI, _PYTEST],
    "pytest-recording": ["pytest-recording", "vcrpy", _OPENAI, _PYTEST],
    "openai": [_OPENAI, _PYTEST],
    "pytest": [_PYTEST],
    **{name: [name] for name in ("agentevals", "tool-scorer", "pydantic-evals", "inspect-ai")},
}
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LOGFIRE_IGNORE_NO_CONFIG": "1",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "OTEL_SDK_DISABLED": "true",
}


def python_of(name: str) -> Path:
    return _HERE / ".envs" / name / "bin" / "python"


def install(name: str) -> str:
    """Make the environment, or bring it up to this checkout. Returns the versions of what it was made for."""
    python = python_of(name)
    _uv("venv", "--allow-existing", "--python", sys.executable, python.parents[1])
    afresh = ("--reinstall-package", "toolcall-harness")
    _uv("pip", "install", "--python", python, "--compile-bytecode", *afresh, *_REQUIREMENTS[name])
    wanted = {requirement.split()[0].partition("==")[0] for requirement in _REQUIREMENTS[name]}
    installed = json.loads(_uv("pip", "list", "--python", python, "--format", "json"))
    return ", ".join(f"{package['name']} {package['version']}" for package in installed if package["name"] in wanted)


def variables(home: Path) -> dict[str, str]:
    """All that a side gets. None of the user's keys, proxies or tracing settings reach it."""
    return {"PATH": os.defpath, "HOME": str(home), "PYTHONUTF8": "1", **_NO_TELEMETRY}


def _uv(*words: str | Path) -> str:
    command = [sys.executable, "-m", "uv", "--quiet", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
