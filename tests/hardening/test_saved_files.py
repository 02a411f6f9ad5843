"""Every file that the harness reads, as people save it and as it gets damaged."""

import re
from pathlib import Path

import pytest

from tests.hardening.files import READERS

every_reader = pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
yaml_readers = pytest.mark.parametrize("name", [name for name, one in READERS.items() if one.file.endswith(".yaml")])


def outcome(done):
    return done.returncode, re.sub(r"[\d.]+ ?m?s\b", "", done.stdout), done.stderr


def refusal(done, reader):
    """What the command said, which must be a refusal that names the file."""
    said = done.stdout + done.stderr
    assert done.returncode == 2, said
    assert Path(reader.file).name in said and "Traceback" not in said
    return said


def names_line(said, reader, line=r"\d+"):
    return re.search(rf"{Path(reader.file).name}(:{line}\b|.*line {line}\b)", said)


@every_reader
def test_a_file_saved_on_windows_with_blank_lines_gives_the_same_result(read, reader):
    clean = outcome(read(reader, reader.text))
    assert clean[0] in (0, 1), clean
    assert outcome(read(reader, f"\ufeff{reader.text}\n\n".replace("\n", "\r\n"))) == clean
    assert outcome(read(reader, reader.text.rstrip())) == clean


@every_reader
def test_merge_conflict_markers_are_named(read, reader):
    first, second, *rest = reader.text.splitlines(keepends=True)
    said = refusal(read(reader, "".join([first, "<<<<<<< HEAD\n", second, "=======\n>>>>>>> main\n", *rest])), reader)
    assert "merge-conflict" in said and names_line(said, reader, 2)


@every_reader
def test_another_encoding_is_named(read, reader):
    said = refusal(read(reader, reader.text.encode("utf-16")), reader)
    assert "UTF-8" in said and names_line(said, reader, 1)


@every_reader
def test_a_file_cut_off_within_a_text_is_refused_with_its_line(read, reader):
    cut = reader.text[: reader.text.rindex('"')] if reader.text.count('"') else reader.text + 'last: "cut'
    assert names_line(refusal(read(reader, cut), reader), reader)


@every_reader
@pytest.mark.parametrize("content", ["", "Dear all, see the notes below.\n", "[1, 2]\n", b"\x89PNG\r\n\x1a\n\0\0"])
def test_an_empty_or_foreign_file_is_refused(read, reader, content):
    if reader.file == "pyproject.toml" and not content:
        assert read(reader, content).returncode == 0
    else:
        refusal(read(reader, content), reader)


@every_reader
def test_endless_nesting_is_refused(read, reader):
    start = "x = " if reader.file == "pyproject.toml" else ""
    assert "nest" in refusal(read(reader, start + "[" * 100_000 + "]" * 100_000), reader)


@yaml_readers
def test_an_alias_bomb_is_refused(read, name):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    assert "aliases expand" in refusal(read(READERS[name], bomb), READERS[name])


@yaml_readers
def test_yaml_runs_no_code(read, name):
    refusal(read(READERS[name], "interactions: !!python/object/apply:os.mkdir [made]\n"), READERS[name])
    assert not Path("made").exists()


@every_reader
def test_a_missing_file_is_named(read, cli, provider, reader):
    Path(reader.file).unlink()
    done = cli(*reader.words(provider.url))
    if reader.file == "pyproject.toml":
        assert done.returncode == 0
    else:
        refusal(done, reader)


@pytest.mark.parametrize("name", ["check --tools", "score --tools", "lint", "fuzz --tools"])
def test_a_schema_fetches_no_url(read, provider, name):
    tools = READERS[name].text.replace('"type": "integer"', f'"$ref": "{provider.url}/schema.json"')
    done = read(READERS[name], tools)
    assert done.returncode in (1, 2) and "schema.json" in done.stdout + done.stderr
    assert provider.requests == []


@every_reader
def test_a_file_past_the_size_limit_is_refused(read, cli, provider, reader):
    with Path(reader.file).open("wb") as file:
        file.truncate(257 * 2**20)
    assert "limit of 256 MiB" in refusal(cli(*reader.words(provider.url)), reader)
