"""Whatever value stands at whatever place in a file, a command ends with an exit status and never with a traceback."""

import json
import os
import tomllib
from itertools import product
from random import Random

import pytest
import yaml

from tests.hardening.files import READERS, as_json, as_lines, as_yaml

EXAMPLES = int(os.environ.get("HARNESS_EXAMPLES", 10))
"""For each reader. A large number tries every value at every place."""
ABSENT = object()
ODD_VALUES = [ABSENT, None, True, 0, -1, 1.5, 10**30, "", "x", "(", "\0", [], [None], [[]], ["x"], {}, {"x": None}]


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


CODECS = {
    "json": (json.loads, as_json),
    "jsonl": (lambda text: list(map(json.loads, text.splitlines())), as_lines),
    "yaml": (yaml.safe_load, as_yaml),
    "toml": (tomllib.loads, lambda table: "".join(f"{key} = {as_toml(value)}\n" for key, value in table.items())),
}


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield (key,)
        yield from ((key, *rest) for rest in places_in(value[key]))


def changed(reader, place, value):
    load, dump = CODECS[reader.file.split(".")[-1]]
    holder = document = load(reader.text)
    for key in place[:-1]:
        holder = holder[key]
    if value is ABSENT:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return dump(document)


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_no_value_crashes_a_reader(read, reader):
    load, _ = CODECS[reader.file.split(".")[-1]]
    changes = list(product(places_in(load(reader.text)), ODD_VALUES))
    Random(0).shuffle(changes)
    for place, value in changes[:EXAMPLES]:
        done = read(reader, changed(reader, place, value))
        assert done.returncode in (0, 1, 2, 3) and "INTERNALERROR" not in done.stdout + done.stderr, (place, value)
