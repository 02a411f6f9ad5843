import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.base.jsonvalues import parse
from harness.sources.files import read_values

EXACT = ["19933808179837210929", "-9223372036854775809", str(10**40 + 1), "1.0", "-0.0", "5e-324", '"\\ud800"']
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=6)


@pytest.mark.parametrize("text", [*EXACT, '"\ud800"'], ids=ascii)
def test_big_numbers_and_lone_surrogates_are_read_exactly(text):
    assert repr(parse(text)) == repr(json.loads(text))


def test_a_subclass_of_str_is_read_as_text():
    class Text(str):
        pass

    assert parse(Text('{"ok": true}')) == {"ok": True}


@given(VALUES, st.booleans())
def test_any_value_is_read_as_it_was_written(value, escaped):
    assert repr(parse(json.dumps(value, ensure_ascii=escaped))) == repr(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[NaN]", "NaN is not a JSON number"),
        ("-Infinity", "-Infinity is not a JSON number"),
        ("1e999", "1e999 is not a JSON number"),
        ("[" * 100_000, "nested too deeply"),
        ("{} {}", "Extra data"),
    ],
    ids=range(5),
)
def test_what_is_not_json_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)


def test_a_line_of_a_log_is_read_as_the_standard_parser_reads_it(tmp_path):
    lines = [f"[{text}]" for text in (*EXACT, "NaN", "1e999")]
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    assert repr([value for _, value in read_values(str(tmp_path / "log.jsonl"))]) == repr(list(map(json.loads, lines)))
