"""The pages that `make docs` writes."""

from tests.promises.reference import pages


def test_the_reference_is_current():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is out of date; run `make docs`"
