"""`--record stale` on a whole task, whose simulated user and judge share the agent's cassette."""

from tests.scoring.tasks.support import CUSTOMER, PAID, write


def test_a_changed_criterion_asks_only_the_judge(cli, requests, monkeypatch):
    def score(criterion):
        file = write({"user": CUSTOMER, "expect": PAID | {"judge": {"criterion": criterion, "model": "judge"}}})
        before = len(requests)
        return cli("score", file, "--cassettes", "tapes", "--record", "stale").returncode, len(requests) - before

    assert score("It paid no more.")[0] == 0
    assert score("It paid once.") == (0, 1)
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert score("It paid once.") == (0, 0)
