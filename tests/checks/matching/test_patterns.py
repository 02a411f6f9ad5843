"""A pattern means what it means to `re`."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from harness.base.patterns import PatternTimeout, python_pattern
from harness.base.schemas import validator_for

LETTERS = "aabbAB1_ \n{}-:iIİıſsKkßσςé²कि٣中\x1c\u200d😀\U0001e4d0"
ATOMS = [
    *"aabbAi1 sßσ.^$",
    *[
        r"\w",
        r"\W",
        r"\d",
        r"\D",
        r"\s",
        r"\S",
        r"\b",
        r"\B",
        r"\A",
        r"\Z",
        r"\n",
        r"\1",
        r"[ab]",
        r"[^a]",
        r"[a-z]",
        r"[^\W\d]",
        r"[\s\S]",
        r"[^\s\S]",
        r"[:alpha:]",
        r"[Ā-\uffff]",
    ],
    *["{id}", "{e}", "{i}", "{s<=1}", "{}", "{", "{1, 2}"],
]
GROUPS = ["(", "(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:", "(?-i:", "(?s:", "(?m:", "(?(1)"]
REPEATS = ["", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{,2}", "{1,}"]
FLAGS = [0, 0, re.IGNORECASE, re.MULTILINE, re.DOTALL, re.ASCII, re.VERBOSE, re.ASCII | re.IGNORECASE]


def drawn_pattern(draw, depth=2):
    def part():
        if depth and draw.random() < 0.3:
            branches = [drawn_pattern(draw, depth - 1) for _ in range(draw.randint(1, 2))]
            return f"{draw.choice(GROUPS)}{'|'.join(branches)})"
        return draw.choice(ATOMS)

    return "".join(part() + draw.choice(REPEATS) for _ in range(draw.randint(1, 3)))


def differences(seed, patterns):
    draw = random.Random(seed)
    while patterns:
        try:
            expected = re.compile(drawn_pattern(draw), draw.choice(FLAGS))
        except re.error:
            continue
        patterns -= 1
        limited = python_pattern(expected)
        for letters in [LETTERS[:14]] * 6 + [LETTERS] * 3:
            text = "".join(draw.choices(letters, k=draw.randint(0, 8)))
            if [each.span() for each in limited.finditer(text)] != [each.span() for each in expected.finditer(text)]:
                yield expected, text


def test_random_patterns_find_what_re_finds():
    assert list(differences(seed=1, patterns=500)) == []


BRACES = [("^/orders/{id}$", "/orders/{id}", "/orders/7"), ("/{i}$", "/{i}", "/77"), ("{date}{1,2}", "{date}}", "date")]


@pytest.mark.parametrize(("pattern", "good", "bad"), [*BRACES, (r"^\w+$", "m²", "कि"), ("(?i)^i$", "İ", "j")])
def test_a_matcher_reads_it_as_re_does(pattern, good, bad):
    expect = [{"name": "note", "arguments": {"text": {"$regex": pattern}}}]
    results = harness.score(
        [{"id": text, "prompt": "Note it.", "expect": expect} for text in (good, bad)],
        outputs=[{"id": text, "tool_calls": [{"name": "note", "arguments": {"text": text}}]} for text in (good, bad)],
    )
    assert list(results.passed) == [True, False]


@pytest.mark.parametrize(("pattern", "good", "bad"), [*BRACES, (r"^\p{Lu}{2}{e}$", "ÉA{e}", "ÉA")])
def test_braces_in_the_pattern_of_a_schema_are_text_unless_they_count(pattern, good, bad):
    validator = validator_for({"pattern": pattern})
    assert not validator.dead_ends
    assert not validator.violations(good)
    assert validator.violations(bad)


def test_the_time_limit_holds_off_the_main_thread():
    with ThreadPoolExecutor() as pool, pytest.raises(PatternTimeout):
        pool.submit(python_pattern(r"^(\w|\w\w)+$").search, "é" * 80 + "!").result()
