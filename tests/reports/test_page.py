"""What a person can see and do in the HTML report, in headless Chromium. They share a browser, so they share a file."""

import json
import re

import pytest

from tests.reports.pages import BILLING, FROZEN, SHIPPING
from tests.reports.samples import SPELT_OUT

PHONE = 375
FAILED = ["test_knows_the_state", "test_the_right_order", "test_texts_the_status"]
ON_SCREEN = """element => {
    const box = element.getClientRects()[0];
    return element.contains(document.elementFromPoint(box.left + box.width / 2, box.top + Math.min(box.height / 2, 9)));
}"""
SCROLL_BOXES = """[...document.querySelectorAll("body *")].filter(
    element => /auto|scroll/.test(getComputedStyle(element).overflow)).length"""


def listed(page):
    return [name.rpartition("::")[2] for name in page.locator(".case .name").all_inner_texts()]


def row(page, name):
    return page.locator(".case", has=page.locator(".name", has_text=re.compile(f"{name}$")))


def opened(page, name):
    row(page, name).locator("summary").first.click()
    return row(page, name)


def focused(page):
    """The element with the focus, which must be on the screen with nothing over it."""
    element = page.locator(":focus")
    assert element.evaluate(ON_SCREEN)
    return element


def test_the_verdict_the_triage_and_a_few_failures_come_first(visit):
    page = visit("run")
    assert page.inner_text("h1") == "3 of 8 tests failed"
    assert page.locator(".level strong").all_inner_texts() == ["executor", "loop", "scenario", "unmarked"]
    assert page.locator("#triage h3").all_text_contents() == ["1The tool itself", "2The model's choice"]
    assert listed(page)[:3] == FAILED and page.locator(".body").count() == 3
    step = page.locator(".step", has_text="send_sms")
    call, receipt = step.locator(".call").bounding_box(), step.locator(".receipt").bounding_box()
    assert call["y"] == receipt["y"] and call["x"] < receipt["x"]
    assert "Tool timed out" in step.inner_text() and "receipt-contradiction" in step.locator(".finding").inner_text()
    assert [page.locator(f".diff {mark}").all_inner_texts() for mark in ("del", "ins")] == [["B2"], ["A1"]]


@pytest.mark.parametrize(
    ("report", "lines"),
    [
        ("run", {"test_the_right_order": 'order_id is "A1"', "test_later": "not today", "known_bug": "a known bug"}),
        ("check", {":1": "orphan-result: ", ":3": "reused-id: ", ":4": "Order 0?"}),
        ("score", {"broken": "wrong tool: ", "flaky": "1 of 2 trials passed"}),
        ("compare", {"wrong-anew": f"{SHIPPING} was called", "right": "= Ask right"}),
        ("cassettes", {"refund.yaml": "credit amount: 50 -> 500 (and 1 more change)"}),
    ],
)
def test_on_a_phone_a_closed_row_says_what_went_wrong_and_an_open_one_fits(visit, report, lines):
    page = visit(report, "#open=", width=PHONE)
    assert page.locator(".body").count() == 0
    for name, line in lines.items():
        assert line in row(page, name).inner_text()
    page.locator(".case > summary").first.tap()
    assert page.locator(".body").is_visible()
    assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(SCROLL_BOXES)) == (PHONE, 0)


@pytest.mark.parametrize("report", ["run", "score", "compare", "check"])
def test_every_count_leads_to_that_many_rows(visit, report):
    counts = visit(report).evaluate(
        """[...document.querySelectorAll("header a, #overview a")].filter(link => /^(All )?\\d/.test(link.innerText))
        .map(link => (link.click(), [link.innerText.match(/\\d+/)[0], shown.innerText.match(/\\d+/)[0]]))"""
    )
    assert len(counts) > 2 and all(promised == found for promised, found in counts)


def test_filters_and_search_narrow_the_list(visit):
    page = visit("run")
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
    page.fill("[name=q]", '"both shipped"')
    assert (page.inner_text("#list"), page.inner_text("#shown")) == ("No test matches.", "0 of 8")
    page.get_by_role("button", name="Clear all filters").click()
    assert len(listed(page)) == 8


def test_a_search_finds_and_marks_text_however_it_is_spelt(visit):
    page = visit("check")
    for query, marks in [
        ("ZÜRICH", {":1": "Zürich", ":3": "Zu\u0308rich"}),
        ("北京", {":1": "北京"}),
        ('"city":"zurich"', {":1": '"city": "Zürich"'}),
        (r"C:\new\maps", {":1": r"C:\\\\new\\\\maps"}),
        (r"""“it's \"very dry\" today”""", {":1": r"It’s \\\"very dry\\\"\\ntoday"}),
        ("insurance", {":1": "insurance", ":3": "Insurance"}),
        ('"order 119?"', {":123": "Order 119?"}),
    ]:
        page.fill("[name=q]", query)
        assert listed(page) == [f"chats.jsonl{line}" for line in marks]
        assert [row(page, line).locator("mark:visible").first.inner_text() for line in marks] == [*marks.values()]


def test_a_search_finds_a_whole_status_and_a_name_that_a_diff_splits(visit):
    page = visit("compare", "#q=unchanged")
    assert sorted(listed(page)) == ["right", "wrong-alike", "wrong-anew"]
    assert page.locator(".facts mark").count() == 3
    page.fill("[name=q]", "change")
    assert listed(page) == []
    page.fill("[name=q]", SHIPPING)
    assert opened(page, "broken").locator(".side mark").all_inner_texts() == [SHIPPING]


def test_a_search_says_that_text_was_left_out(visit):
    page = visit("check", "#q=nowhere")
    assert "Text that was left out of 1 transcript is not searched" in page.inner_text("#position")


def test_the_keyboard_steps_through_the_matches_in_folded_text_and_closed_rows(visit):
    page = visit("check", width=PHONE)
    page.keyboard.type("/zurich")
    for key, place in [("Enter", 1), ("Enter", 2), ("Enter", 1), ("Shift+Enter", 2)]:
        page.keyboard.press(key)
        assert focused(page).inner_text() == ["Zürich", "Zu\u0308rich"][place - 1]
        assert page.inner_text("#position") == f"Match 1 of 1 in transcript {place} of 2"
    page.get_by_role("button", name="Next match").tap()
    assert focused(page).inner_text() == "Zürich"
    place = page.evaluate("scrollY")
    page.keyboard.press("/")
    assert (focused(page).input_value(), page.evaluate("scrollY")) == ("zurich", place)


def test_long_text_is_folded_and_says_so(visit):
    page = visit("check", "#case=chats.jsonl:1")
    result = page.locator(".receipt")
    folded_height = result.bounding_box()["height"]
    assert page.get_by_role("button", name="Show all 7,016 characters").is_visible()
    result.get_by_role("button", name="Show all 30 lines").click()
    assert result.bounding_box()["height"] > 3 * folded_height
    page.get_by_role("button", name="Fold all").press("Enter")
    assert result.bounding_box()["height"] == folded_height


def test_jumps_take_the_focus_from_finding_to_finding(visit):
    page = visit("check", "#case=chats.jsonl:1")
    page.get_by_role("button", name="orphan-result").first.press("Enter")
    assert "c8" in focused(page).inner_text()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert "c9" in focused(page).inner_text()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert focused(page).get_attribute("class") == "jump bad"


def test_back_undoes_a_jump_to_a_finding(visit):
    page = visit("check", "#case=chats.jsonl:1")
    place = page.evaluate("scrollY")
    page.get_by_role("button", name="orphan-result").last.press("Enter")
    assert page.evaluate("scrollY") > place + 1000
    page.go_back()
    page.wait_for_function("place => scrollY === place", arg=place)
    assert "c9" in focused(page).inner_text() and focused(page).get_attribute("class") == "jump bad"


def test_back_forward_and_reload_return_to_the_same_place(visit):
    page = visit("check", "#open=")
    opened(page, ":1").get_by_text("Show all 30 lines").click()
    page.click("#more")
    link = opened(page, ":110").get_by_text("Link to this transcript")
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    assert place > 5000 and listed(page) == ["chats.jsonl:110"]
    page.select_option("[name=status]", "failed")
    page.go_back()
    assert listed(page) == ["chats.jsonl:110"]
    for step in (page.go_back, page.reload):
        step()
        page.wait_for_function("place => scrollY === place", arg=place)
        assert page.locator(".body").count() == 2 and page.get_by_text("Show less").is_visible()
        assert focused(page).inner_text() == "Link to this transcript"
    page.go_forward()
    assert listed(page) == ["chats.jsonl:110"]


def test_back_undoes_a_whole_search_and_returns_to_the_link_that_was_followed(visit):
    page = visit("run")
    page.locator("#triage").get_by_role("link", name="1 test").first.press("Enter")
    assert (listed(page), page.locator(":focus").get_attribute("id")) == (FAILED[:1], "cases")
    page.keyboard.type("/nothing")
    page.go_back()
    assert (listed(page), page.input_value("[name=q]")) == (FAILED[:1], "")
    page.go_back()
    assert (len(listed(page)), page.locator(":focus").inner_text()) == (8, "1 test")


def test_compare_has_the_prompt_and_both_answers_side_by_side(visit):
    page = visit("compare", "#open=")
    for name, base, new in [("broken", BILLING, SHIPPING), ("right", "search", "search")]:
        case = opened(page, name)
        assert case.locator(".body > .fields dd").all_inner_texts() == [f"= Ask {name}", f"{base}()"]
        assert case.locator(".side pre").all_inner_texts() == [f"{base}()", f"{new}()"]
        left, right = (side.bounding_box() for side in case.locator(".side").all())
        assert left["y"] == right["y"] and left["x"] < right["x"]
    assert row(page, "broken").locator("del, ins").all_inner_texts() == ["billing", "shipping"]
    assert opened(page, "flaky").locator(".answer .end").all_inner_texts() == ["2 of 2 trials", *["1 of 2 trials"] * 2]
    assert "as in the base run" in opened(page, "wrong-alike").inner_text()
    assert "as in the base run" not in opened(page, "wrong-anew").inner_text()


def test_a_cell_of_the_confusion_matrix_leads_to_its_prompts_on_a_dark_phone(visit):
    page = visit("score", width=PHONE, scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
    assert page.locator(".heat th[scope=row] span").all_inner_texts() == [BILLING, SHIPPING, "search"]
    cell = page.locator(".heat").get_by_role("link", name=f"expected {BILLING}, called {SHIPPING}: 3 times in 2 cases")
    cell.tap()
    assert listed(page) == ["broken", "flaky"]
    page.get_by_role("button", name="Remove the filter").tap()
    assert len(listed(page)) == 6


def test_a_scored_case_has_its_trials_and_the_answer_of_the_baseline(visit):
    page = visit("score", "#case=flaky")
    assert page.locator("#accuracy .value strong").inner_text() == "41.7%"
    assert "a case has failed if any of its trials did" in page.inner_text("header")
    assert "pass^2 33.3%" in page.locator(".curve").text_content()
    assert page.locator(".trial b").all_inner_texts() == ["Trial 1 passed", "Trial 2 failed"]
    assert page.locator(".trial[open] .finding").is_visible()
    assert page.locator(".side h4").all_inner_texts() == ["Baseline", "This run"]
    assert page.locator(".from-to span").all_inner_texts() == ["Baseline (base) 50.0%", "This run 41.7%"]
    assert "1 of these went from always passing to never" in page.inner_text(".comparison")


def test_a_check_of_whole_tasks_leads_to_the_cases_that_failed_it(visit):
    page = visit("tasks", width=PHONE)
    table = page.locator("#checks table").first
    assert table.locator("tr:has(th[scope=row]) > *").all_inner_texts() == [
        *("is_polite", "4", "75.0%", "-", "1 case"),
        *("length", "4", "-", "4", "-"),
    ]
    table.get_by_role("link", name="1 case").tap()
    assert listed(page) == ["a rude one"] and page.inner_text(".case > summary .facts").endswith("passed · a")


def test_a_changed_cassette_has_its_changes_and_both_conversations(visit):
    page = visit("cassettes")
    assert page.inner_text(".facts") == "changed · other calls"
    assert page.locator(".diff pre").all_inner_texts() == ["50", "500", "Sent.", "<img src=x> </script>"]
    assert page.locator(".side .user .prose").all_inner_texts() == ["Refund me"] * 2
    assert page.locator(".side .call pre").all_inner_texts() == ['{"amount": 50}', '{"amount": 500}']
    assert page.locator(".side .user .differs").count() == 0 and page.locator(".side .differs").count() == 4


@pytest.mark.parametrize("prelude", ["", "navigator.clipboard.writeText = undefined"], ids=["api", "no api"])
def test_the_keyboard_copies_a_regression_test(visit, pages, prelude):
    page = visit("fuzz")
    page.evaluate(prelude)
    findings = json.loads((pages / "fuzz.json").read_text(encoding="utf-8"))["cases"][0]["findings"]
    position = 1 if prelude else 0  # so that what the other test has copied does not pass this one
    page.get_by_role("button", name="Copy regression test").nth(position).press("Enter")
    page.get_by_role("button", name="Copied").wait_for()
    assert focused(page).inner_text() == "Copied"
    page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    page.keyboard.press("ControlOrMeta+V")
    assert page.input_value("textarea") == findings[position]["regression_test"]


def test_markup_and_control_characters_show_as_text(visit):
    page = visit("check", "#q=onerror")
    assert page.locator(".receipt pre").first.text_content() == SPELT_OUT
    assert page.locator(".row.user .prose").first.text_content() == SPELT_OUT
    assert page.locator("img, b:text('bold')").count() == 0


def test_the_policy_would_stop_a_script_that_got_in(pages, browser):
    text = (pages / "run.html").read_text(encoding="utf-8")
    with browser.new_page() as page:
        page.set_content(text.replace("<h1>", "<script>document.title = 'ran'</script><h1>"))
        assert page.title() == "3 of 8 tests failed · harness run"


def test_a_trial_of_the_gauntlet_says_what_it_plays(cli, pages, visit):
    report = json.loads(FROZEN.read_text(encoding="utf-8"))
    trial = report["cases"][0] | {"summary": "two calls at once", "advice": "cause: A loop.", "message": "Traceback"}
    trial["findings"] = [report["cases"][1]["findings"][0] | {"hint": "answer it\noutput:\n  TypeError"}]
    (pages / "gauntlet.json").write_text(json.dumps(report | {"command": "gauntlet", "cases": [trial]}))
    cli("report", pages / "gauntlet.json", "--html", pages / "gauntlet.html")
    page = visit("gauntlet", "#open=")
    assert "two calls at once" in page.inner_text(".case")
    assert "two calls at once" in opened(page, FAILED[0]).inner_text()
    assert page.inner_text(".finding .hint") == "Hint: answer it\noutput:\n  TypeError"


def test_many_cases_are_drawn_a_hundred_at_a_time_and_all_are_searched(cli, pages, visit):
    report = json.loads(FROZEN.read_text(encoding="utf-8"))
    report["cases"] = [report["cases"][-1] | {"id": f"test_{number}"} for number in range(1000)]
    (pages / "large.json").write_text(json.dumps(report))
    cli("report", pages / "large.json", "--html", pages / "large.html")
    page = visit("large")
    assert (len(listed(page)), page.inner_text("#shown")) == (100, "1,000")
    page.press("#more", "Enter")
    assert len(listed(page)) == 200 and focused(page).inner_text().split()[1] == "test_100"
    page.fill("[name=q]", "test_999")
    assert listed(page) == ["test_999"]
