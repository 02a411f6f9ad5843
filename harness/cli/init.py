"""Write a first suite at all three levels, a file of cases, and the settings. No existing file is touched."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.base.errors import PASSED
from harness.cli.outcome import Outcome

EXAMPLE = "harness init myapp.tools:TOOLS"


def configure(parser: ArgumentParser) -> None:
    tools = "your tools: an Executor, a function, or a list or table of functions (default: a sample tool)"
    parser.add_argument("tools", nargs="?", metavar="MODULE:NAME", help=tools)
    parser.add_argument("--folder", metavar="DIR", type=Path, help="where the suite goes (default: tests/agent)")


def run(arguments: Namespace) -> Outcome:
    from harness.base.files import atomic_write, read_text
    from harness.starter import default_folder, settings_text, starter_files

    root = Path()
    folder = arguments.folder or default_folder(root)
    files = starter_files(root, folder, arguments.tools)
    kept = [path for path in files if path.exists() or path.is_symlink()]
    written = [path for path in files if path not in kept]
    for path in written:
        with atomic_write(path) as file:
            file.write(files[path])
    lines = [f"kept  {path}" if path in kept else f"wrote {path}" for path in files]
    if "[tool.harness" not in read_text(root / "pyproject.toml"):
        lines += ["", "The suite runs without settings. To have some, add this to pyproject.toml:", "", settings_text()]
    lines += ["", f"Next: `harness run`. Then put your own agent in {folder / 'conftest.py'}."]
    return Outcome(PASSED, {"written": list(map(str, written)), "kept": list(map(str, kept))}, "\n".join(lines))
