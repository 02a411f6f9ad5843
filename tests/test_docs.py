"""Run the examples in the docs, each page in a folder of its own. docs/contributing.md gives the conventions."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:`(?P<file>[\w./-]*\.\w+)`:\n\n)?^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (?P<line>.*?)(?: +# exits (?P<status>\d+))?\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M)
NEEDS_A_SHELL = re.compile(r"[|&;<>$`*?~#]")
SCRIPTS = Path(sys.executable).parent


def name_of(page):
    return str(page.relative_to(ROOT))


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def terminal(warm_python, tmp_path, monkeypatch):
    """Run a command line. One that only starts a Python program needs no shell, and starts much faster without."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(SCRIPTS), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "120")

    def run(line):
        if not NEEDS_A_SHELL.search(line):
            match shlex.split(line):
                case ["harness" | "pytest" as script, *arguments]:
                    return warm_python(SCRIPTS / script, *arguments, merge_output=True)
                case ["python", *arguments]:
                    return warm_python(*arguments, merge_output=True)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(line, shell=True, encoding="utf-8", timeout=300, **streams)

    return run


def save(path, text):
    """Python would take a file that is rewritten within a second, at the same size, to be unchanged."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)


def check_command(command, done):
    assert done.returncode == int(command["status"] or 0), f"$ {command['line']}\n{done.stdout}"
    output = " ".join(done.stdout.split())
    for piece in re.split(r"\.\.\.|\n", command["shown"]):
        assert " ".join(piece.split()) in output, f"$ {command['line']}\n{done.stdout}"


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in text_of(page)], ids=name_of)
def test_the_examples_do_what_the_page_says(page, terminal, tmp_path):
    for package in " ".join(re.findall(r"<!-- needs: (.*) -->", text_of(page))).split():
        if not find_spec(package):
            pytest.skip(f"{package} is not installed")
    for block in BLOCK.finditer(text_of(page)):
        if block["language"] == "console":
            for command in COMMAND.finditer(block["body"]):
                check_command(command, terminal(command["line"]))
        elif block["file"]:
            save(tmp_path / block["file"], block["body"])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", text_of(page)))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not target.exists() or not anchor:
        return target.exists()
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(target)), re.M)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
