"""The GitHub Actions workflow that `harness init --ci` writes."""

import json
import os
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from harness.base.files import read_toml
from harness.starter.rendering import literal, render

_FILE = ".github/workflows/agent-tests.yml"


def workflow_file(root: Path) -> tuple[Path, str]:
    """Its path and its text. GitHub reads workflows only at the top of a repository, which may be above the project."""
    project = root.resolve()
    repository = next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), project)
    inside = project.relative_to(repository)
    text = render(
        "workflow.yml",
        project=literal(inside.as_posix()),
        reports=literal((inside / "reports").as_posix()),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        source=literal(harness_source() or "${{ vars.HARNESS_SOURCE }}"),
        requirements="".join(f"{requirement} " for requirement in _requirements(root)),
    )
    return Path(os.path.relpath(repository / _FILE)), text


def harness_source() -> str | None:
    """The git URL and commit that this harness was installed from, if another machine can reach them."""
    origin = json.loads(distribution("toolcall-harness").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https":
        return None
    without_login = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    return f"git+{without_login}@{origin['vcs_info']['commit_id']}"


def _requirements(root: Path) -> list[str]:
    """The installer's arguments for the project itself, or for its dependencies alone where it is not a package."""
    project = read_toml(root / "pyproject.toml") if (root / "pyproject.toml").is_file() else {}
    arguments = [f"-r {name}" for name in ("requirements.txt", "requirements-dev.txt") if (root / name).is_file()]
    only_has_dependencies = project.get("tool", {}).get("poetry", {}).get("package-mode") is False
    if ("build-system" in project or (root / "setup.py").is_file()) and not only_has_dependencies:
        arguments.append("-e .")
    elif "project" in project:
        arguments.append("-r pyproject.toml")
    groups = project.get("dependency-groups", {})
    return arguments + [f"--group {name}" for name in ("dev", "test") if name in groups]
