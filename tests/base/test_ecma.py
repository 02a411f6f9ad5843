"""A schema's pattern means what ECMA-262 says: to validation, to lint and to the fuzzer alike."""

import random

import pytest
import regress

import harness
from harness.base.schemas import compile_pattern, validator_for
from harness.fuzzing.inputs.patterns import texts_matching
from tests.support.definitions import mcp, schema

ECMA = [
    (r"^[\w-\.]+@([\w-]+\.)+[\w-]{2,4}$", "a-b.c@d.org", "é@d.org"),
    (r"^[\w-.]\p{Script=Greek}$", "-λ", "-l"),
    (r"^[+-\d]$", "5", ","),
    (r"^[^]{3}$", "a\nb", "a"),
    (r"^\u{1F600}\ud83d\ude00\cJ$", "😀😀\n", "😀\n"),
    (r"^(?<quote>['\"])?a\k<quote>$", "a", "'a"),
    (r"^(a\1)b\1$", "aba", "ab"),
    (r"^\k<x>(?<x>a\k<x>)+$", "aa", "b"),
    (r"^[^\W_]+$", "a", "é"),
    (r"^\P{L}\s.$", "1\ufeffa", "1 \r"),
    (r"\bfoo\b", "éfoo", "afoo"),
    (r"^\d$", "7", "7\n"),
    (r"^/orders/{id}$", "/orders/{id}", "/orders/7"),
    (r"^\p{Script=Hiragana}+$", "あ", "ア"),
]
PYTHON_AND_RUST = [
    (r"\A(?P<a>x)(?P=a)\Z", "xx", "xx\n"),
    (r"(?i)^[^\W_]k$", "kK", "_k"),
    (r"(?s)^a.b\z", "a\nb", "ab"),
    (r"(?m)^b$", "a\nb\nc", "abc"),
    ("(?x) ^ a{,2} # not [ a class\n [ ] $", "aa ", "aaa "),
    (r"^(<)?(?(1)a|b)(c)\2$", "bcc", "bc"),
    (r"^[^]]+[]x]$", "a]", "]]"),
    (r"^[[:alpha:]]\pL\x{41}$", "aéA", "1éA"),
]


@pytest.mark.parametrize(("pattern", "good", "bad"), ECMA + PYTHON_AND_RUST)
def test_values_keys_lint_and_generated_text_agree(pattern, good, bad):
    values = validator_for({"pattern": pattern})
    assert (values.violations(good), len(values.violations(bad))) == ([], 1)
    for others in ("additionalProperties", "unevaluatedProperties"):
        keys = validator_for({"patternProperties": {pattern: True}, others: False})
        assert (keys.violations({good: 1}), len(keys.violations({bad: 1}))) == ([], 1)
    assert validator_for({"format": "regex"}).violations(pattern) == []
    assert harness.lint([mcp(schema({"code": {"type": "string", "pattern": pattern, "default": good}}))]) == []
    assert texts_matching(pattern)


@pytest.mark.parametrize(
    "pattern", ["(", "[a", "[z-a]", "*", "^*.txt$", r"(a)\2", "a\\", r"\p{Nothing}", r"\u{110000}", r"\k<n>"]
)
def test_a_broken_pattern_is_a_dead_end(pattern):
    [(_, message)] = validator_for({"pattern": pattern}).dead_ends
    assert "is not a regular expression" in message


@pytest.mark.parametrize("pattern", [r"^(?:\1b(a))+$", r"^(a|b\1)+$", r"(?<=\1(a))b", r"(?<=(a\1))b", r"^((a)\2\1)$"])
def test_a_reference_to_a_group_that_has_not_ended(pattern):
    for text in ("ab", "aa", "aab", "baba", "baaba", "aba"):
        assert bool(compile_pattern(pattern).search(text)) == bool(regress.Regex(pattern).find(text)), text


def test_a_catastrophic_pattern_is_stopped():
    [violation] = validator_for({"pattern": r"^([\w-.]|\w\w)+$"}).violations("a" * 80 + "!")
    assert violation.timed_out


SETS = [r"\w", r"\W", r"\d", r"\D", r"\s", r"\S"]
ATOMS = [*"ab1 é.^$-_", *SETS, r"\b", r"\B", r"\n", r"\cJ", r"\u0061", r"\x61", r"\/", "[^]", "{id}"]
MEMBERS = [*"ab1-.-[ é&|", *SETS, r"\b", r"\-", r"\]", "a-z"]


def drawn_pattern(draw, depth=1):
    def part():
        if depth and draw.random() < 0.25:
            return (
                f"{draw.choice(['(', '(?:', '(?=', '(?!', '(?<='])}{drawn_pattern(draw, 0)}|{drawn_pattern(draw, 0)})"
            )
        if draw.random() < 0.4:
            return f"[{draw.choice(['', '^'])}{''.join(draw.choices(MEMBERS, k=draw.randint(1, 3)))}]"
        return draw.choice(ATOMS)

    return "".join(part() + draw.choice(["", "", "", "*", "+", "??", "{2}"]) for _ in range(draw.randint(1, 3)))


def test_random_patterns_match_what_an_engine_for_the_standard_matches():
    draw, compared = random.Random(0), 0
    while compared < 300:
        pattern = drawn_pattern(draw)
        try:
            engine = regress.Regex(pattern)
        except regress.RegressError:
            continue
        compared += 1
        for _ in range(20):
            text = "".join(draw.choices("aab1 \n\r-._é٣\ufeff\x85", k=draw.randint(0, 3)))
            assert bool(compile_pattern(pattern).search(text)) == bool(engine.find(text)), (pattern, text)


def test_a_draft_is_known_by_its_https_address_too():
    pair = {"$schema": "https://json-schema.org/draft-07/schema", "items": [{"type": "string"}]}
    assert [violation.keyword for violation in validator_for(pair).violations([1])] == ["type"]
