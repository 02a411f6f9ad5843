"""The options of a score run. The flags of `harness score` and the keywords of `harness.score` have these names."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import unknown
from harness.model.cassettes import RECORD_MODES

if TYPE_CHECKING:
    from pandas import DataFrame
else:
    DataFrame = object  # pandas takes a second to import, and `typing.get_type_hints` needs the name

DEFAULT_CONCURRENCY = 4
"""For an endpoint. An agent is called once at a time unless the user says otherwise: it may not be thread-safe."""
DEFAULT_TIMEOUT = 120.0
DEFAULT_RETRIES = 5

_ONLY_FOR_SAMPLING = (
    "agent",
    "model",
    "system",
    "system_file",
    "shuffle",
    "parameters",
    "repeats",
    "format",
    "base_url",
    "cassettes",
    "record",
)
_LOWEST = {"repeats": 1, "concurrency": 1, "retries": 0}


class ScoreOptions(TypedDict, total=False):
    """The keywords of `harness.score`. None is the same as leaving one out."""

    outputs: Path | str | Sequence[Path | str] | Sequence[JsonObject] | None
    """Saved outputs to score instead of asking a model: files, folders of score runs, or rows."""
    agent: Callable[..., object] | str | None
    """Your own sync or async function, or its `MODULE:NAME`. It is called with each prompt."""
    tools: object
    """The tools: a list of tools or definitions, a file, `MODULE:NAME`, or an object with a `tools` attribute."""
    model: str | Sequence[str] | None
    """The model to ask, or several models to compare as variants."""
    system: str | Mapping[str, str | None] | None
    """The system prompt, or a dict from variant names to prompts."""
    system_file: Path | str | Mapping[str, Path | str | None] | None
    """A file with the system prompt, or a dict from variant names to such files."""
    descriptions: Mapping[str, Mapping[str, str] | None] | None
    """For each variant's name, the descriptions that it replaces, by `TOOL` or `TOOL.PARAMETER`."""
    toolsets: Mapping[str, object] | None
    """For each variant's name, its tools: names, `{"without": names}`, whatever `tools` takes, or None for all."""
    distractors: object
    """Extra tools that no case expects, in any form that `tools` takes, or a dict from variant names to lists."""
    shuffle: int | Sequence[int | None] | None
    """A seed for the order of the tools, or a list with a seed for each variant, where None keeps the order."""
    parameters: Mapping[str, object] | None
    """More keys for each request, such as `temperature`."""
    repeats: int | None
    """How many independent samples to take of each case."""
    format: str | None
    """The model's API, such as "responses". By default it is inferred from the base URL or the environment."""
    base_url: str | None
    """The API's base URL. The default is the provider's variable, such as OPENAI_BASE_URL."""
    concurrency: int | None
    """How many samples to take at once."""
    timeout: float | None
    """The time limit for each request to the endpoint, in seconds."""
    retries: int | None
    """How often to retry after a 429, a 5xx or a timeout."""
    cassettes: Path | str | None
    """The folder of cassettes, with one for each sample."""
    record: str | None
    """Which cassettes to record: "none", "missing", "stale" or "all"."""
    variant: str | Sequence[str] | None
    """Run only these variants."""
    tag: str | Sequence[str] | None
    """Run only the cases that have one of these tags."""
    shard: str | None
    """With "I/N", split the cases into N parts and run only the I-th."""
    out: Path | str | None
    """The folder to save the run in."""
    min_accuracy: float | None
    """Fail if any variant's accuracy is below this fraction."""
    baseline: Path | str | DataFrame | None
    """Fail if the accuracy is significantly below that of this earlier run, given as a folder or a DataFrame."""
    max_broken: int | None
    """Fail if more cases than this always passed in the baseline and never pass now."""
    must_pass: str | Sequence[str] | None
    """Fail if any sample of these cases fails."""
    must_pass_tag: str | Sequence[str] | None
    """Fail if any sample of a case with one of these tags fails."""
    max_cost: float | None
    """Fail if any variant's mean cost for a sample is above this, in dollars."""
    max_latency: float | None
    """Fail if any variant's 95th percentile of latency is above this, in seconds."""
    max_cost_ratio: float | None
    """Fail if the mean cost is more than this many times the baseline's."""
    max_latency_ratio: float | None
    """Fail if the mean latency is more than this many times the baseline's."""


OPTION_NAMES = tuple(ScoreOptions.__annotations__)


def check_options(options: ScoreOptions) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    for name in options:
        if name not in OPTION_NAMES:
            raise UsageError(unknown("option", name, OPTION_NAMES))
    for name in _ONLY_FOR_SAMPLING:
        if "outputs" in given and name in given:
            raise UsageError(f"{name} has no effect on saved outputs; give one or the other")
    for name, lowest in _LOWEST.items():
        value = given.get(name, lowest)
        if not (isinstance(value, int) and value >= lowest):
            raise UsageError(f"{name} must be a whole number of at least {lowest}, not {value!r}")
    timeout, minimum, record = options.get("timeout"), options.get("min_accuracy"), options.get("record")
    if timeout is not None and not timeout > 0:
        raise UsageError(f"timeout must be more than 0 seconds, not {timeout}")
    if minimum is not None and not 0 <= minimum <= 1:
        raise UsageError(f"the minimum accuracy is a fraction such as 0.9, not {minimum}")
    if record not in (None, *RECORD_MODES):
        raise UsageError(unknown("record mode", record, RECORD_MODES))
    for name in ("base_url", "format"):
        if "agent" in given and given.get(name):
            raise UsageError(f"{name} has no effect on an agent, which has its own client")
    if record and "cassettes" not in given:
        raise UsageError("record needs a folder for the recordings: give cassettes too")
