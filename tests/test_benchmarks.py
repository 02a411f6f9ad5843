"""The tables that `make benchmarks` writes, from made-up costs. Nothing is timed here."""

from benchmarks.measuring import Cost, Measured
from benchmarks.rows import ROWS
from benchmarks.tables import END, PAGE, START, tables, write_page


def measured(name, *costs):
    return Measured(ROWS[name], dict(zip(ROWS[name].sides, costs, strict=True)))


def test_a_miss_and_a_failure_stand_in_the_table_beside_what_was_met():
    results = [
        measured("suite", Cost([4, 5, 90]), Cost([20]), Cost([2.5])),
        Measured(ROWS["loopback/chat-plain"], {}, failure="aimock needs Node and npm"),
        measured("growth/batch", Cost([0.002], traced_bytes=160), Cost([0.002], traced_bytes=100)),
    ]
    text = tables(results, {"openai": "1.2.3"})
    assert "openai 1.2.3" in text
    assert "| 5.00 s | pytest-recording: 20.0 s | 4.00 times faster | at least 3 | yes |" in text
    assert "2.50 s | 2.00 times the time | at most 1.33 | **no** |" in text
    assert "| Not measured: aimock needs Node and npm |  | **no** |" in text
    assert "| 500 and 5,000 | 1.00 | 1.60 | at most 1.5 | **no** |" in text


def test_only_what_stands_between_the_markers_is_rewritten(tmp_path):
    page, before = tmp_path / "page.md", PAGE.read_text(encoding="utf-8")
    page.write_text(before, encoding="utf-8")
    write_page("old", page)
    write_page("new", page)
    assert page.read_text(encoding="utf-8") == f"{before.split(START)[0]}{START}\n\nnew\n\n{END}{before.split(END)[1]}"
