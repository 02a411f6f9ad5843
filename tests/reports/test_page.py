"""The HTML report in headless Chromium."""

import json
from pathlib import Path

import pytest

from tests.reports.samples import MARKUP, SPELT_OUT, tells, user, write_log, write_rows, write_score_inputs

FROZEN = Path(__file__).parent / "frozen_report.json"
FAILED = ["test_knows_the_state", "test_the_right_order", "test_texts_the_status"]


@pytest.fixture
def failing_run(cli):
    cli("report", FROZEN, "--html", "out/r.html")


def listed(page):
    return [name.rpartition("::")[2] for name in page.locator(".case .name").all_text_contents()]


def follow(page, link):
    link.click()
    page.locator("#clear").wait_for()


def test_the_verdict_and_the_triage_come_first(failing_run, visit):
    page = visit()
    assert page.inner_text("h1") == "3 of 8 tests failed"
    assert page.locator(".level strong").all_text_contents() == ["executor", "loop", "scenario", "unmarked"]
    assert page.locator("#triage h3").all_text_contents() == ["1The tool itself", "2The model's choice"]
    assert listed(page)[:3] == FAILED
    assert page.locator(".case[open]").count() == 3


def test_a_case_shows_what_went_wrong_while_it_is_closed(failing_run, visit):
    case = visit().locator(".case", has_text="test_the_right_order")
    line = case.locator(".summary-line")
    assert not line.is_visible()
    case.locator("summary").first.click()
    assert line.is_visible()
    assert line.inner_text().startswith("expectation: ")


def test_filters_and_search_narrow_the_list(failing_run, visit):
    page = visit()
    for name, value, expected in [
        ("status", "failed", FAILED),
        ("group", "loop", ["test_the_right_order", "test_two_orders"]),
        ("rule", "expectation", ["test_the_right_order"]),
        ("tool", "send_sms", ["test_texts_the_status"]),
    ]:
        page.select_option(f"[name={name}]", value)
        assert listed(page) == expected
        page.select_option(f"[name={name}]", "")
    page.fill("[name=q]", "BOTH shipped")
    assert listed(page) == ["test_texts_the_status", "test_two_orders"]
    page.select_option("[name=status]", "skipped")
    assert (page.inner_text("#list"), page.inner_text("#shown")) == ("No case matches.", "0 of 8")
    page.click("#clear")
    assert len(listed(page)) == 8


def test_links_lead_to_one_case_and_survive_a_reload(failing_run, visit):
    page = visit()
    follow(page, page.locator("#triage a.tag", has_text="(no rule)"))
    assert listed(page) == ["test_knows_the_state"]
    page = visit(fragment="#case=test_orders.py%3A%3Atest_two_orders")
    assert listed(page) == ["test_two_orders"]
    assert page.get_by_text("Link to this case").evaluate("link => link.href") == page.url


def test_a_timeline_has_calls_beside_receipts_and_findings_in_place(failing_run, visit):
    page = visit()
    assert page.get_by_text("2 calls in parallel").is_visible()
    step = page.locator(".step", has_text="send_sms")
    call, receipt = step.locator(".call").bounding_box(), step.locator(".receipt").bounding_box()
    assert call["y"] == receipt["y"] and call["x"] < receipt["x"]
    assert "Tool timed out" in step.inner_text() and "receipt-contradiction" in step.locator(".finding").inner_text()
    assert [page.locator(f".diff {mark}").all_text_contents() for mark in ("del", "ins")] == [["B2"], ["A1"]]


def test_the_keyboard_opens_a_case_whose_expected_finding_is_no_problem(failing_run, visit):
    page = visit(fragment="#status=passed")
    page.focus("#clear")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "id-mismatch" in page.inner_text(".case[open] .finding.neutral")
    assert page.locator("#list .finding.bad, #list .finding.warn").count() == 0


def test_markup_and_control_characters_show_as_text(reported, visit):
    reported("check", write_log(MARKUP))
    page = visit()
    assert page.locator(".receipt pre").first.text_content() == SPELT_OUT
    assert page.locator(".row.user .said").first.text_content() == SPELT_OUT
    assert page.locator("img, b:text('bold')").count() == 0


def test_a_finding_far_down_a_long_conversation_is_one_click_away(reported, visit):
    write_rows("log.jsonl", [{"messages": [*(user(f"Hi {number}") for number in range(80)), tells("c1")]}] * 2)
    reported("check", "log.jsonl")
    page = visit()
    found = page.locator(".finding").first
    assert found.bounding_box()["y"] > 800
    page.get_by_role("button", name="orphan-result").first.click()
    assert 0 < found.bounding_box()["y"] < 800


def test_the_policy_would_stop_a_script_that_got_in(failing_run, browser):
    path = Path("out/r.html")
    path.write_text(path.read_text("utf-8").replace("<h1>", "<script>document.title = 'ran'</script><h1>"), "utf-8")
    with browser.new_page() as page:
        page.goto(path.resolve().as_uri())
        assert page.title() == "3 of 8 tests failed · harness run"


def test_scores_are_pictures_that_fit_a_narrow_dark_screen(reported, visit):
    write_score_inputs(trials=3)
    reported("score", "cases.jsonl", "--outputs", "old.jsonl", "--outputs", "new.jsonl")
    page = visit(width=360, scheme="dark")
    assert page.locator("#accuracy .value strong").all_text_contents() == ["90.0%", "80.0%"]
    assert page.locator("#accuracy circle").first.get_attribute("cx") == "90.0%"
    assert page.locator(".heat").first.locator("tr", has_text="search").last.inner_text().split() == [
        "search",
        "24",
        "6",
    ]
    assert "pass^3 70.0%" in page.locator(".curve").last.text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
    follow(page, page.locator(".changed.good a").first)
    assert listed(page) == ["case-0"] * 6


def test_ten_thousand_cases_are_drawn_a_page_at_a_time(cli, visit):
    report = json.loads(FROZEN.read_text(encoding="utf-8"))
    skipped = report["cases"][-1]
    report["cases"] = [skipped | {"id": f"test_{number}"} for number in range(10_000)]
    Path("large.json").write_text(json.dumps(report))
    cli("report", "large.json", "--html", "out/r.html")
    page = visit()
    assert (len(listed(page)), page.inner_text("#shown")) == (100, "10,000")
    page.click("#more")
    assert len(listed(page)) == 200
    page.fill("[name=q]", "test_9999")
    assert listed(page) == ["test_9999"]
