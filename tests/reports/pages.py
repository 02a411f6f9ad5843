"""The pages that the tests open in a browser. Each is written by the command that a user would run."""

import json
from pathlib import Path

from harness.cli.main import main
from harness.model.cassettes.store import save_cassette
from tests.reports.samples import MARKUP, asks, tells, user, write_rows
from tests.support import recordings

FROZEN = Path(__file__).parent / "frozen_report.json"
BILLING, SHIPPING = (f"customer_account_management_get_{kind}_address" for kind in ("billing", "shipping"))
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 9}}, "required": ["n"]}


def write_pages():
    _run("run", "report", str(FROZEN))
    _run("check", "check", _write_log())
    _write_scores()
    _run("base", "score", "cases.jsonl", "--outputs=base.jsonl", "--out=base")
    _run("score", "score", "cases.jsonl", "--outputs=new.jsonl", "--out=new", "--baseline=base")
    _run("compare", "compare", "base", "new")
    _write_tasks()
    _run("tasks", "score", "tasks.yaml", "--repeats=2", "--out=tasks", "--model=a", "--model=b")
    _write_cassettes()
    _run("cassettes", "cassettes", "diff", "old_tapes", "new_tapes")
    Path("tools.json").write_text(json.dumps([{"name": "half", "parameters": SCHEMA}]))
    Path("takes_anything.py").write_text("def dispatch(name, text): return {'status': 'success'}")
    _run("fuzz", "fuzz", "takes_anything:dispatch", "--tools=tools.json", "--examples=1")


def _run(name, command, *words):
    assert main([command, f"--html={name}.html", f"--report-json={name}.json", *words]) in (0, 1)


def _write_log():
    """A long conversation with two errors, markup, a warning, and then 120 sound ones."""
    weather = {"hours": [{"hour": hour, "sky": "clear"} for hour in range(24)], "city": "Zürich"}
    weather["raw"] = json.dumps({"near": "北京", "file": r"C:\new\maps", "sign": 'It’s "very dry"\ntoday'})
    long = [
        {"role": "system", "content": "Be brief. " * 700 + "Offer insurance."},
        *(user("Weather?"), asks("c1", tool="weather"), tells("c1", json.dumps(weather))),
        *(user(f"Hi {number}") for number in range(30)),
        tells("c8"),
        *(user(f"Ho {number}") for number in range(30)),
        tells("c9"),
    ]
    long.append(user("Far too long. " * 4000))
    markup = [user(MARKUP), asks("c1", MARKUP, tool=MARKUP, arguments=MARKUP), tells("c1", MARKUP), user("And?")]
    reused = [user("Insurance in Zu\u0308rich?"), asks("c1"), tells("c1"), asks("c1"), tells("c1")]
    sound = [[user(f"Order {number}?"), asks("c1"), tells("c1")] for number in range(120)]
    return write_rows("chats.jsonl", [{"messages": messages} for messages in (long, markup, reused, *sound)])


def _write_scores():
    """For each case: the tool that it expects, and those that each run calls in its two trials."""
    cases = {
        "broken": (BILLING, [BILLING] * 2, [SHIPPING] * 2),
        "flaky": (BILLING, [BILLING] * 2, [BILLING, SHIPPING]),
        "mended": (SHIPPING, ["search"] * 2, [SHIPPING] * 2),
        "right": ("search", ["search"] * 2, ["search"] * 2),
        "wrong-alike": ("search", [BILLING] * 2, [BILLING] * 2),
        "wrong-anew": ("search", [BILLING] * 2, [SHIPPING] * 2),
    }
    rows = [{"id": name, "prompt": f"= Ask {name}", "expect": [{"name": tools[0]}]} for name, tools in cases.items()]
    write_rows("cases.jsonl", rows)
    for side, run in enumerate(("base", "new"), 1):
        samples = [(name, *trial) for name, tools in cases.items() for trial in enumerate(tools[side], 1)]
        rows = [{"id": name, "trial": n, "tool_calls": [{"name": tool, "arguments": {}}]} for name, n, tool in samples]
        write_rows(f"{run}.jsonl", rows)


def _write_tasks():
    """The first task fails a check in one of its trials."""
    Path("page_tasks.py").write_text(
        "def agent(prompt, model): return 'Done'\n"
        "def is_polite(result, data, trial): return trial != data['rude_in']\n"
        "def length(result): return 4\n"
    )
    expect = {"checks": ["page_tasks:is_polite", "page_tasks:length"]}
    tasks = [
        {"name": name, "data": {"rude_in": trial}, "turns": [{"user": "Hi"}], "expect": expect}
        for name, trial in [("a rude one", 2), ("polite", 0)]
    ]
    Path("tasks.yaml").write_text(json.dumps({"agent": "page_tasks:agent", "scenarios": tasks}))


def _write_cassettes():
    for folder, amount, words in [("old_tapes", 50, "Sent."), ("new_tapes", 500, "<img src=x> </script>")]:
        talk = [recordings.asks("Refund me"), recordings.calls("credit", amount=amount), recordings.says(words)]
        save_cassette(Path(folder, "refund.yaml"), recordings.recording(*talk))
