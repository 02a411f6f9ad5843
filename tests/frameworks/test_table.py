"""The table says only what was measured."""

from xml.etree import ElementTree

import pytest

from tests.frameworks.frameworks import FRAMEWORKS, ROOT
from tests.frameworks.table import COLUMNS, FAILED, NOT_RUN, PAGE, cell, with_rows

SKIP, KNOWN_LIMIT = '<skipped type="pytest.skip" message="absent"/>', '<skipped type="pytest.xfail" message="a limit"/>'


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (["", ""], "pass"),
        ([], NOT_RUN),
        (["", SKIP], NOT_RUN),
        (["", "<failure/>"], FAILED),
        (["<error/>", KNOWN_LIMIT], FAILED),
        ([KNOWN_LIMIT], "no: a limit"),
    ],
)
def test_a_cell_passes_only_if_all_its_tests_ran_and_passed(outcomes, expected):
    own = "".join(f'<testcase name="test_replay[{index}]">{each}</testcase>' for index, each in enumerate(outcomes))
    report = ElementTree.fromstring(f'<testsuite><testcase name="test_script[0]"/>{own}</testsuite>')
    assert cell("replay", list(report)) == expected


def test_one_frameworks_run_changes_only_its_row():
    page = PAGE.read_text(encoding="utf-8")
    changed = with_rows(page, {"ollama": ["ollama 0", "`ollama`", *[FAILED] * len(COLUMNS)]})
    (row,) = [new for old, new in zip(page.splitlines(), changed.splitlines(), strict=True) if old != new]
    assert row.startswith("| [ollama](../../examples/frameworks/on_ollama.py) | ollama 0 | `ollama` | **fails** |")


def test_every_example_has_its_line_and_its_row():
    examples = sorted((ROOT / "examples/frameworks").glob("on_*"))
    assert examples == sorted(framework.example for framework in FRAMEWORKS.values())
    page = PAGE.read_text(encoding="utf-8")
    assert [example.name for example in examples if f"/{example.name}) |" not in page] == []
