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
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass
from io import StringIO
from itertools import product
from pathlib import Path
from unittest.mock import patch

import hypothesis
import jsonschema_rs
from hypothesis_jsonschema import from_schema

import harness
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
BACKENDS = {"bank": bank, "depot": depot, "desk": desk}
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


def quiet_findings(*arguments: object, **options: object) -> list[harness.Finding]:
    """Without the notice that names the tools which are about to run."""
    with redirect_stderr(StringIO()):
        return findings_of(*arguments, **options)


def on_every_core(function: Callable[..., object], runs: list[tuple]) -> list:
    """For runs whose results are counted, and not timed."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(function, *zip(*runs, strict=True)))


def planted_errors(bug: str | None, seed: int) -> list[tuple[str, str | None]]:
    findings = quiet_findings(planted.dispatcher(bug), tools=planted.TOOLS, seed=seed)
    return [(found.rule, found.details.get("constraint")) for found in findings if found.severity == "error"]


def measure_planted_bugs() -> bool:
    runs = list(product([*planted.BUGS, None], SEEDS))
    found = alarms = 0
    for (bug, _), errors in zip(runs, on_every_core(planted_errors, runs), strict=True):
        if bug:
            found += planted.BUGS[bug] in errors
        else:
            alarms += len(errors)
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


def backend_findings(name: str, bug: str | None, seed: int) -> list[tuple[str, str, list[str]]]:
    backend = BACKENDS[name]
    with patch.object(backend, "BUGS", {bug} if bug else set()):
        findings = quiet_findings(**backend.OPTIONS, seed=seed)
    return [(found.severity, found.rule, sequence_in(found)) for found in findings]


def measure_backends() -> bool:
    """Each bug of a sequence alone, and then none. It counts as found only with its shortest sequence."""
    runs = [(name, bug, seed) for name in BACKENDS for bug in (*BACKENDS[name].SEQUENCE_BUGS, None) for seed in SEEDS]
    found = wanted = alarms = 0
    for (name, bug, _), findings in zip(runs, on_every_core(backend_findings, runs), strict=True):
        if bug:
            found += ("error", *BACKENDS[name].SEQUENCE_BUGS[bug]) in findings
            wanted += 1
        else:
            alarms += len(findings)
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
