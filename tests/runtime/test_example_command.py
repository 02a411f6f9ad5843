"""The example as a program, set up by a `.env` file."""

import os
import subprocess
import sys
from pathlib import Path

from harness import call, say

ROOT = Path(__file__).parents[2]


def test_it_reads_a_dotenv_as_people_save_it_and_answers_stdin(model, tmp_path):
    settings = (
        f'OPENAI_BASE_URL={model.url}\r\n# a note\r\n\r\nexport OPENAI_MODEL="small"\r\nOPENAI_API_KEY=unused\r\n'
    )
    (tmp_path / ".env").write_bytes(settings.encode("utf-8-sig"))
    model.script(call("query_order", order_id="SO20260827003"), say("已签收。"))
    environment = {name: value for name, value in model.env.items() if not name.startswith("OPENAI_")}
    environment |= {"PYTHONPATH": os.fspath(ROOT), "PYTHONUTF8": "1"}

    command = [sys.executable, "-m", "scenarios.order_desk"]
    done = subprocess.run(command, input="我的订单呢？".encode(), capture_output=True, cwd=tmp_path, env=environment)

    assert (done.returncode, done.stdout.decode().strip()) == (0, "已签收。"), done.stderr
    assert model.trace.exchanges[0].request.model == "small"
    assert model.trace.steps[0].receipt["data"]["item"] == "保温杯"
