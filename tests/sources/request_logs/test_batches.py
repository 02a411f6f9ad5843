"""The input, output and error files of a batch."""

import pytest

import harness
from tests.sources.conversations import BOTH_FAULTS, TOOLS, completion, conversation, false_claim, save, summary


def batch(steps):
    requests = [
        {
            "custom_id": f"r{n}",
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": {"messages": sent, "tools": TOOLS},
        }
        for n, (sent, _) in enumerate(steps)
    ]
    results = [
        {"custom_id": f"r{n}", "response": {"status_code": 200, "body": completion(said)}, "error": None}
        for n, (_, said) in enumerate(steps)
    ]
    return requests, results[::-1]


@pytest.fixture
def files(cli):
    requests, results = batch(false_claim())
    return save("b/in.jsonl", requests), save("b/out.jsonl", results)


def test_the_two_files_are_paired_in_either_order_or_in_a_folder(cli, files):
    for names in (files, files[::-1], ["b"]):
        assert summary(cli("check", *names, "--json").json) == BOTH_FAULTS
    assert [found.rule for found in harness.check(*files).findings] == BOTH_FAULTS[2]


def test_either_file_is_read_alone(cli, files):
    assert summary(cli("check", files[0], "--json").json) == (1, 2, ["id-mismatch"], [])
    assert summary(cli("check", files[1], "--json").json) == (3, 2, [], [])


@pytest.mark.parametrize(
    "failed",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "Too late."}},
        {"response": {"status_code": 400, "body": {"error": {"message": "Too late."}}}, "error": None},
        {"result": {"type": "errored", "error": {"type": "error", "error": {"message": "Too late."}}}},
    ],
)
def test_the_error_file_holds_failed_requests(failed):
    requests, results = batch(false_claim())
    (trace,) = harness.check([*requests, *results[1:], {"custom_id": "r2"} | failed])
    assert [exchange.reply.error for exchange in trace.exchanges] == [None, None, "Too late."]


def test_batches_that_number_their_requests_alike_are_paired_by_their_names(cli):
    for number, steps in enumerate([false_claim("ann"), conversation("bob")[:3]]):
        for name, rows in zip(("input", "output"), batch(steps), strict=True):
            save(f"b/{name}_{number}.jsonl", rows)
    assert summary(cli("check", "b", "--json").json) == (2, 4, *BOTH_FAULTS[2:])
    done = cli("check", "b/input_0.jsonl", "b/input_1.jsonl", save("b/results.jsonl", rows))
    assert done.returncode == 2 and "may hold the results of b/input_0.jsonl or b/input_1.jsonl" in done.stderr


def test_a_reply_need_not_be_the_one_that_a_prepared_history_goes_on_with(cli):
    steps = [(sent, said) for (sent, _), (_, said) in zip(conversation("ann"), conversation("bob"), strict=True)]
    requests, results = batch(steps)
    assert summary(cli("check", save("all.jsonl", requests + results), "--json").json)[2:] == ([], [])


def test_anthropics_batches_are_read_too():
    request = {"custom_id": "a", "params": {"messages": [{"role": "user", "content": "Where is order 7?"}]}}
    use = {"type": "tool_use", "id": "t1", "name": "get_order", "input": {"order": 7}}
    message = {"type": "message", "role": "assistant", "content": [use]}
    (trace,) = harness.check([{"custom_id": "a", "result": {"type": "succeeded", "message": message}}, request])
    assert [step.call.arguments for step in trace.steps] == [{"order": 7}]


def test_a_batch_of_embeddings_is_nothing_to_check(cli):
    done = cli("check", save("in.jsonl", [{"custom_id": "a", "url": "/v1/embeddings", "body": {"input": "Hi"}}]))
    assert done.returncode == 2 and "in.jsonl: holds no request to a model" in done.stderr
