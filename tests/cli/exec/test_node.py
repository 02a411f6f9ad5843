import shutil
from contextlib import closing
from pathlib import Path

import pytest

from harness import Model, call, say

EXAMPLE = Path(__file__).parents[3] / "examples/node"

pytestmark = [
    pytest.mark.skipif(not shutil.which("node"), reason="node is not installed"),
    pytest.mark.skipif(not (EXAMPLE / "node_modules/openai").exists(), reason="run `npm install` in examples/node"),
    pytest.mark.parametrize("flags", [[], ["--stream"]], ids=["whole", "streamed"]),
]


def run(cli, flags, *words):
    command = ["node", EXAMPLE / "agent.mjs", *flags, "Where are A1 and A2?"]
    done = cli("exec", "--json", "--contract", "minimal", *words, "--", *command)
    assert (done.returncode, done.json["findings"]) == (0, [])
    return done.json["calls"], done.stderr.strip()


def test_scripted(cli, flags):
    assert run(cli, flags, "--script", EXAMPLE / "script.yaml") == (2, "A1 has shipped, and A2 is being packed.")


def test_recorded_then_replayed(cli, flags):
    with closing(Model()) as upstream:
        upstream.script([call("get_order", order_id="A1"), call("get_order", order_id="没有")], say("已发货"))
        recorded = run(cli, flags, "--cassette", "tape.yaml", "--record", "all", "--upstream", upstream.url)
        assert [step.receipt["status"] for step in upstream.trace.steps] == ["success", "error"]
    assert recorded == run(cli, flags, "--cassette", "tape.yaml") == (2, "已发货")
