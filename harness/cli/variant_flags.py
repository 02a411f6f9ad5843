"""The flags of `score` that make variants when they are repeated."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from harness.base.jsonvalues import JsonObject

_NONE = "none"


def add_variant_flags(add: Callable[..., object]) -> None:
    def repeatable(flag: str, metavar: str, help: str, **more: object) -> None:
        add(flag, metavar=metavar, action="append", help=help, **more)

    repeatable(
        "--system-file",
        "FILE",
        "read the system prompt from a file (`none` for no prompt); repeat it to compare prompts",
    )
    repeatable("--toolset", "FILE", "offer these tools in place of the suite's; repeat it to compare sets of tools")
    repeatable(
        "--distractors",
        "FILE",
        "also offer these tools, which no case expects (`none` adds no tools); repeat it to compare sets",
    )
    repeatable(
        "--shuffle",
        "SEED",
        "shuffle the tools with this seed, or keep their order with `none`; repeat it to compare orders",
        type=_seed,
    )


def variant_options(arguments: Namespace) -> JsonObject:
    """The flags as `harness.score` takes them. A lone value holds for every variant, and so has no name."""
    options: JsonObject = {}
    for key in ("system_file", "distractors"):
        if files := getattr(arguments, key):
            named = {name: None if file == _NONE else file for name, file in _by_name(files).items()}
            options[key] = files[0] if len(named) == 1 and files[0] != _NONE else named
    if arguments.toolset:
        options["toolsets"] = _by_name(arguments.toolset)
    return options


def _by_name(files: Sequence[str]) -> dict[str, str]:
    """Each goes by its stem, or by all that was typed where two stems are the same."""
    by_stem = {Path(file).stem: file for file in files}
    return by_stem if len(by_stem) == len(set(files)) else {file: file for file in files}


def _seed(text: str) -> int | None:
    try:
        return None if text == _NONE else int(text)
    except ValueError:
        raise ArgumentTypeError(f"a seed is a whole number, or `none`, not {text!r}") from None
