"""The example gives the same verdicts on every replay, in any order."""

import json
from pathlib import Path

REPLAYED = ["scenarios/test_loop.py", "scenarios/test_scenarios.py", "scenarios/tickets.scenario.yaml"]
TWENTY_RUNS = """
import json, random, sys, warnings, pytest

warnings.simplefilter("ignore")

class Shuffled:
    def __init__(self, seed):
        self.seed, self.verdicts = seed, {}

    def pytest_collection_modifyitems(self, items):
        random.Random(self.seed).shuffle(items)

    def pytest_runtest_logreport(self, report):
        findings = getattr(report, "harness", {}).get("findings", [])
        self.verdicts[f"{report.nodeid} {report.when}"] = [report.outcome, [found["rule"] for found in findings]]

runs = [Shuffled(seed) for seed in range(20)]
statuses = [int(pytest.main([*sys.argv[1:], "-p", "no:cacheprovider", "--tb=no"], plugins=[run])) for run in runs]
print(json.dumps([statuses, [run.verdicts for run in runs]]), file=sys.stderr)
"""


def test_twenty_replays_in_twenty_orders(warm_python):
    done = warm_python("-c", TWENTY_RUNS, *REPLAYED, cwd=Path(__file__).parents[2])
    done.check_returncode()
    statuses, verdicts = json.loads(done.stderr)
    assert statuses == [0] * 20, done.stdout
    assert all(run == verdicts[0] for run in verdicts)
    assert len({tuple(run) for run in verdicts}) == 20
