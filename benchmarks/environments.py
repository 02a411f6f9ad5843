"""An environment of its own for each peer, and one with the harness as a user would install it."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

CHECKOUT = "checkout"
"""The name of the environment that runs the benchmarks, which has the tests' browser."""

_HERE = Path(__file__).resolve().parent
_FOLDER = _HERE / ".envs"
_AIMOCK = "@copilotkit/aimock"
_NPM_FLAGS = ("--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts")
_OPENAI, _PYTEST = (f"{name}=={version(name)}" for name in ("openai", "pytest"))  # the same on both sides of a pair
_REQUIREMENTS = {
    "harness": [f"toolcall-harness @ {_HERE.parent.as_uri()}", _OPENAI, _PYTEST],
    "pytest-recording": ["pytest-recording", "vcrpy", _OPENAI, _PYTEST],
    "openai": [_OPENAI, _PYTEST],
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


class NotMeasured(Exception):
    """Its first line stands in the table."""


def python_of(name: str) -> Path:
    """For aimock it is the client's Python."""
    if name == CHECKOUT:
        return Path(sys.executable)
    return _FOLDER / ("harness" if name == "aimock" else name) / "bin" / "python"


@cache
def install(name: str) -> dict[str, str]:
    """Make the environment, or bring it up to this checkout. Returns the versions of what it was made for."""
    if name == CHECKOUT:
        return {"playwright": version("playwright")}
    if name == "aimock":
        return _install_aimock()
    python = python_of(name)
    _uv("venv", "--allow-existing", "--python", sys.executable, python.parents[1])
    afresh = ("--reinstall-package", "toolcall-harness")
    _uv("pip", "install", "--python", python, "--compile-bytecode", *afresh, *_REQUIREMENTS[name])
    wanted = {requirement.split()[0].partition("==")[0] for requirement in _REQUIREMENTS[name]}
    installed = json.loads(_uv("pip", "list", "--python", python, "--format", "json"))
    return {package["name"]: package["version"] for package in installed if package["name"] in wanted}


def variables(name: str, home: Path) -> dict[str, str]:
    """All that a side gets. None of the user's keys, proxies or tracing settings reach a peer."""
    if name == CHECKOUT:  # Playwright looks for its browser in the user's home
        return dict(os.environ)
    return {"PATH": os.defpath, "HOME": str(home), "PYTHONUTF8": "1", **_NO_TELEMETRY}


def _install_aimock() -> dict[str, str]:
    """The folder also gets a link to Node, which may not be on a side's PATH."""
    node, folder = shutil.which("node"), _FOLDER / "aimock"
    if not (node and shutil.which("npm")):
        raise NotMeasured("aimock needs Node and npm")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "node").unlink(missing_ok=True)
    (folder / "node").symlink_to(node)
    _output_of("npm", "install", "--prefix", folder, *_NPM_FLAGS, _AIMOCK)
    package = json.loads((folder / "node_modules" / _AIMOCK / "package.json").read_text(encoding="utf-8"))
    return {"aimock": package["version"], "node": _output_of(node, "--version").strip().removeprefix("v")}


def _uv(*words: str | Path) -> str:
    return _output_of(sys.executable, "-m", "uv", "--quiet", *words)


def _output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise NotMeasured(f"its packages could not be installed\n{done.stderr}")
    return done.stdout
