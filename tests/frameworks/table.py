"""Install each framework in an environment of its own, run the shared suite there, and write its row of the table.

python -m tests.frameworks.table [NAME ...]

With names, the other rows stay as they are. The exit status is 1 if a cell failed or did not run.
"""

import argparse
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

from tests.frameworks.frameworks import FRAMEWORKS, ROOT

PAGE = ROOT / "docs/guides/frameworks.md"
START, END = "<!-- `make test-frameworks` writes this table. -->\n", "<!-- End of the table. -->\n"
COLUMNS = {
    "script": "Script",
    "stream": "Stream",
    "replay": "Record and replay",
    "fault": "Tool fault",
    "claim": "False claim caught",
    "gauntlet": "Gauntlet's plain call",
}
FAILED, NOT_RUN = "**fails**", "**not run**"


def output_of(*command):
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def uv(*words):
    return output_of(sys.executable, "-m", "uv", "--quiet", *words)


def python_of(framework):
    return sys.executable if framework.is_node else framework.environment / "bin/python"


def install_from_pypi(framework):
    """The newest release first, and the harness beside it. So a requirement of ours that would hold it back fails."""
    into = ("--python", python_of(framework))
    uv("venv", "--allow-existing", "--python", sys.executable, framework.environment)
    uv("pip", "install", *into, "--compile-bytecode", "--upgrade", *framework.install)
    installed = {each["name"]: each["version"] for each in json.loads(uv("pip", "list", *into, "--format", "json"))}
    versions = {package: installed[package] for package in framework.packages}
    pins = [f"{package}=={version}" for package, version in versions.items()]
    uv("pip", "install", *into, "--compile-bytecode", "--editable", ".[mcp]", *framework.install, *pins)
    return versions


def install_from_npm(framework):
    into = ("--prefix", framework.environment)
    framework.environment.mkdir(parents=True, exist_ok=True)
    output_of("npm", "install", *into, "--no-audit", "--no-fund", *(f"{name}@latest" for name in framework.install))
    installed = json.loads(output_of("npm", "list", *into, "--json"))["dependencies"]
    return {package: installed[package]["version"] for package in framework.packages}


def run_suite(framework):
    """The `testcase` elements of its JUnit report."""
    report = framework.environment / "report.xml"
    report.unlink(missing_ok=True)
    options = ["-q", "-m", f"framework(name='{framework.name}')", f"--junitxml={report}"]
    home = {"HOME": str(framework.environment), "XDG_DATA_HOME": str(framework.environment)}  # some keep files there
    command = [python_of(framework), "-m", "pytest", *options, "tests/frameworks/test_suite.py"]
    subprocess.run(command, cwd=ROOT, env=os.environ | home)
    return list(ElementTree.parse(report).iter("testcase")) if report.exists() else []


def cell(column, cases):
    """A pass needs every test of the column to have run and passed."""
    own = [case for case in cases if case.get("name", "").startswith(f"test_{column}")]
    outcomes = [outcome for case in own for outcome in case if outcome.tag in ("failure", "error", "skipped")]
    if not own:
        return NOT_RUN
    if not outcomes:
        return "pass"
    if all(outcome.get("type") == "pytest.xfail" for outcome in outcomes):
        return f"no: {outcomes[0].get('message')}"
    return NOT_RUN if all(outcome.tag == "skipped" for outcome in outcomes) else FAILED


def measure(framework):
    """The cells of its row, after the title."""
    print(f"\n# {framework.title}", flush=True)
    try:
        versions = install_from_npm(framework) if framework.is_node else install_from_pypi(framework)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"{framework.title} could not be installed: {error}", file=sys.stderr)
        return ["could not be installed", f"`{framework.api}`", *[NOT_RUN] * len(COLUMNS)]
    cases = run_suite(framework)
    installed = ", ".join(f"{package} {version}" for package, version in versions.items())
    return [installed, f"`{framework.api}`", *(cell(column, cases) for column in COLUMNS)]


def line(*cells):
    return f"| {' | '.join(cells)} |\n"


def with_rows(page, measured):
    """`measured` holds cells by the framework's name. Any other framework keeps the row that it has."""
    before, _, rest = page.partition(START)
    table, _, after = rest.partition(END)
    titles = ["Framework", "Version", "API", *COLUMNS.values()]
    rows = [line(*titles), line(*["---"] * len(titles))]
    for name, framework in FRAMEWORKS.items():
        link = f"[{framework.title}](../../{framework.example.relative_to(ROOT)})"
        if name in measured:
            rows.append(line(link, *measured[name]))
        else:
            rows += [row for row in table.splitlines(keepends=True) if row.startswith(f"| {link} |")]
    return "".join([before, START, "\n", *rows, "\n", END, after])


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.frameworks.table", description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(FRAMEWORKS))
    names = parser.parse_args().names or list(FRAMEWORKS)
    if unknown := [name for name in names if name not in FRAMEWORKS]:
        parser.error(f"there is no framework {unknown[0]}; choose from {', '.join(FRAMEWORKS)}")
    measured = {name: measure(FRAMEWORKS[name]) for name in names}
    PAGE.write_text(with_rows(PAGE.read_text(encoding="utf-8"), measured), encoding="utf-8")
    failed = [name for name, cells in measured.items() if FAILED in cells or NOT_RUN in cells]
    print(f"\nWrote {PAGE.relative_to(ROOT)}.", f"Failed: {', '.join(failed)}." if failed else "No cell failed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
