"""Write a first test suite and a file of evaluation cases, and add the settings to pyproject.toml.

No other existing file is changed.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.base.errors import PASSED
from harness.cli.outcome import Outcome

EXAMPLE = "harness init myapp.tools:TOOLS --ci"
_DEFAULT_REPORTS = "/report.html\n/score/\n"
"""What every run overwrites. Results that were given a name, such as a baseline, can still be committed."""


def configure(parser: ArgumentParser) -> None:
    tools = "your tools: an Executor, a function, or a list or dict of functions (default: a sample tool)"
    parser.add_argument("tools", nargs="?", metavar="MODULE:NAME", help=tools)
    parser.add_argument("--folder", metavar="DIR", type=Path, help="the folder for the suite (default: tests/agent)")
    parser.add_argument("--ci", action="store_true", help="also write a GitHub Actions workflow that runs the tests")


def run(arguments: Namespace) -> Outcome:
    from harness.base.files import atomic_write
    from harness.settings import Settings, load_settings
    from harness.starter.project import add_settings, lacks_settings, new_project
    from harness.starter.suite import default_folder, suite_files
    from harness.starter.workflow import harness_source, workflow_file

    root, project = Path(), Path("pyproject.toml")
    folder = arguments.folder or default_folder(root)
    files = suite_files(root, folder, arguments.tools) | {project: new_project(root)}
    settings = load_settings() if project.is_file() else Settings()  # a new file overrides any in a folder above
    files[root / settings.reports / ".gitignore"] = _DEFAULT_REPORTS
    next_steps = [f"Next: `harness run`. Then put your own agent in {folder / 'conftest.py'}."]
    if arguments.ci:
        workflow, files[workflow] = workflow_file(root)
        if not harness_source():
            next_steps.append("For CI, set the repository variable HARNESS_SOURCE to the harness's git+URL@COMMIT.")

    actions = {path: "kept" if path.exists() or path.is_symlink() else "written" for path in files}
    if project.is_file() and lacks_settings(project):
        if add_settings(project):
            actions[project] = "changed"
        else:
            next_steps.append(f"No settings were added to {project}, where `tool` is an inline table. None is needed.")
    for path, action in actions.items():
        if action == "written":
            with atomic_write(path) as file:
                file.write(files[path])

    shown = {"written": "wrote {}", "kept": "kept  {}", "changed": "added [tool.harness] to {}"}
    lines = [shown[action].format(path) for path, action in actions.items()]
    listed = {action: [str(path) for path in files if actions[path] == action] for action in shown}
    return Outcome(PASSED, listed, "\n".join([*lines, "", *next_steps]))
