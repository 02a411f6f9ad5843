"""What a subcommand hands back. `main` prints it and writes the reports."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.base.jsonvalues import JsonObject


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    data: JsonObject
    """What `--json` prints."""
    text: str
    """What is printed otherwise."""
    details: Callable[[], JsonObject] = dict
    """More keys for a report than `--json` should print, such as every case or conversation. Called only for one."""
    made_up_values: bool = False
    """Whether the values in it are the harness's own, so that one called `password` is no secret."""
