"""Measure the fuzzer on public tool schemas and planted bugs. docs/reference/fuzzer.md has the method.

HARNESS_CORPUS=FOLDER python -m benchmarks.fuzz_schemas [--every N]
"""

import argparse
import json
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from unittest.mock import patch

import hypothesis
import jsonschema_rs
from hypothesis_jsonschema import from_schema

from harness.base.jsonvalues import JsonObject
from harness.base.schemas import BadSchema
from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.inputs.examples import valid_example
from harness.fuzzing.inputs.pairs import Pairs
from harness.fuzzing.inputs.space import InputSpace
from tests.fuzzing import planted
from tests.fuzzing.backends import bank, depot, desk
from tests.fuzzing.support import findings_of, sequence_in, strict_json, validating

DRAWS = 20
"""For each schema, on each side."""
SECONDS_A_SCHEMA = 3
SEEDS = range(10)
READ_ONLY = {"annotations": {"readOnlyHint": True}}


class OutOfTime(KeyboardInterrupt):
    """Of this kind so that Hypothesis lets it through."""


@dataclass
class Meter:
    examples: int = 0
    seconds: float = 0
    overruns: int = 0
    limit: float = SECONDS_A_SCHEMA

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, self.limit, 0.1)
        try:
            yield
        except OutOfTime:
            self.overruns += 1
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.seconds += time.process_time() - start

    @property
    def rate(self) -> float:
        return self.examples / self.seconds


def out_of_time(*_: object) -> None:
    raise OutOfTime


def draw(build: Callable[[], hypothesis.strategies.SearchStrategy], meter: Meter) -> list[JsonObject]:
    """Both sides go through this same `@given` test. Only distinct examples count."""
    found = []
    with meter.running():

        @hypothesis.seed(0)
        @hypothesis.settings(
            max_examples=DRAWS,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(build())
        def collect(value: JsonObject) -> None:
            found.append(value)

        collect()
    meter.examples += len({json.dumps(value, sort_keys=True) for value in found})
    return found


def label_of(text: str, judge: jsonschema_rs.Validator) -> str:
    arguments = strict_json(text)
    return "malformed" if arguments is None else "valid" if judge.is_valid(arguments) else "invalid"


def measure_schemas(schemas: list[JsonObject]) -> bool:
    peer, valid, whole, counts = Meter(), Meter(), Meter(limit=60), Counter[str]()
    for schema in schemas:
        judge = jsonschema_rs.validator_for(schema, validate_formats=True)
        counts["peer's invalid"] += sum(not judge.is_valid(v) for v in draw(lambda s=schema: from_schema(s), peer))
        examples: list[Example] = []
        with suppress(BadSchema):
            drawn = draw(lambda s=schema: InputSpace(s).valid_arguments, valid)
            counts["disagreements"] += sum(not judge.is_valid(value) for value in drawn)
            with whole.running():
                space = InputSpace(schema)
                pairs = Pairs(space, {})
                examples = [*space.systematic(), *pairs.faults_in(pairs.rows()), *space.random(DRAWS, "0")]
                examples += map(valid_example, pairs.valid_pairs())
                counts["generated"] += 1
                counts["constraints"] += len(space.constraints)
                counts["constraints broken"] += sum(not reason for reason in space.constraints.values())
        labels = {(example.text, example.kind) for example in examples}
        whole.examples += len({text for text, _ in labels})
        counts.update(kind for _, kind in labels)
        counts["disagreements"] += sum(label_of(text, judge) != kind for text, kind in labels)
    print(f"{len(schemas)} schemas: " + ", ".join(f"{name} {number:,}" for name, number in counts.items()))
    for name, meter in (("hypothesis-jsonschema", peer), ("valid strategy", valid), ("whole fuzz input", whole)):
        print(
            f"{name:22} {meter.examples:7,} examples {meter.seconds:6.1f} s CPU {meter.rate:6,.0f} a second "
            f"{meter.rate / peer.rate:5.1f}x  out of time: {meter.overruns}"
        )
    return not counts["disagreements"] and counts["generated"] >= 0.99 * len(schemas)


def measure_planted_bugs() -> bool:
    def errors(bug: str | None, seed: int) -> list[tuple[str, str | None]]:
        findings = findings_of(planted.dispatcher(bug), tools=planted.TOOLS, seed=seed)
        return [(found.rule, found.details.get("constraint")) for found in findings if found.severity == "error"]

    found = sum(wanted in errors(bug, seed) for bug, wanted in planted.BUGS.items() for seed in SEEDS)
    alarms = sum(len(errors(None, seed)) for seed in SEEDS)
    print(f"{len(planted.BUGS)} planted bugs x {len(SEEDS)} seeds: {found} found; errors on the sound tool: {alarms}")
    return found == len(planted.BUGS) * len(SEEDS) and not alarms


def measure_default_runs(schemas: list[JsonObject]) -> bool:
    """Against a tool that only validates, and is sound."""
    sent = alarms = 0
    for schema in schemas:
        dispatch = validating(schema)
        alarms += len(findings_of(dispatch, tools=[{"name": "t", "parameters": schema, **READ_ONLY}]))
        sent += len(dispatch.sent)
    print(f"default runs: {sent:,} examples sent, {alarms} findings")
    return not alarms


def measure_backends() -> bool:
    """Each bug of a sequence alone, and then none. It counts as found only with its shortest sequence."""
    found = wanted = alarms = 0
    for backend, seed in product((bank, depot, desk), SEEDS):
        for bug, expected in backend.SEQUENCE_BUGS.items():
            with patch.object(backend, "BUGS", {bug}):
                findings = findings_of(**backend.OPTIONS, seed=seed)
            found += expected in [(each.rule, sequence_in(each)) for each in findings if each.severity == "error"]
            wanted += 1
        alarms += len(findings_of(**backend.OPTIONS, seed=seed))
    print(f"bugs of sequences x {len(SEEDS)} seeds: {found} of {wanted} found; findings on sound backends: {alarms}")
    return found == wanted and not alarms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="a quick run: every Nth schema, and no bugs")
    every = parser.parse_args().every
    if not os.environ.get("HARNESS_CORPUS"):
        parser.error("HARNESS_CORPUS must name the folder of public data")
    lines = Path(os.environ["HARNESS_CORPUS"], "tool-schemas", "tools.jsonl").read_text(encoding="utf-8").splitlines()
    usable = [schema for line in lines if (schema := json.loads(line)["inputSchema"]).get("type") == "object"]
    signal.signal(signal.SIGPROF, out_of_time)
    warm_up = {"type": "object", "properties": {"a": {"type": "string"}}}  # imports and tables are not measured
    InputSpace(warm_up)
    draw(lambda: from_schema(warm_up), Meter())
    results = [measure_schemas(usable[::every]), measure_default_runs(usable[::every])]
    if every == 1:
        results += [measure_planted_bugs(), measure_backends()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
