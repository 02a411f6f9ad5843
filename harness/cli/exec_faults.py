"""The faults of `harness exec`, from `--fault` and from a script file. Each is the arguments of `Model.fault`."""

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import unknown
from harness.model.faults import DELAYS, MODEL_FAULTS, TOOL_FAULTS, Fault

_OPTIONS = {"nth": int, "first": int, "seconds": float, "when": str}


def fault_from_flag(text: str) -> JsonObject:
    """From KIND, or KIND:OPTION=VALUE,OPTION=VALUE."""
    kind, _, options = text.partition(":")
    fault: JsonObject = {"kind": kind}
    for option in options.split(",") if options else ():
        name, equals, value = option.partition("=")
        if not equals:
            raise UsageError(f"--fault {text}: an option is written NAME=VALUE, as in 429:first=2")
        if name not in _OPTIONS:
            raise UsageError(f"--fault {text}: {unknown('option', name, _OPTIONS)}")
        try:
            fault[name] = _OPTIONS[name](value)
        except ValueError:
            wanted = "a number" if name == "seconds" else "a whole number"
            raise UsageError(f"--fault {text}: {name} takes {wanted}, not {value!r}") from None
    return fault


def check_fault(written: JsonObject, source: str, *, is_scripted: bool) -> None:
    """Before the program starts. `source` starts the error's message."""
    options = dict(written)
    kind = str(options.pop("kind"))
    if "tool" in written or (kind in TOOL_FAULTS and kind not in MODEL_FAULTS):
        raise UsageError(f"{source}: exec cannot reach a program's tools, so it injects only the model's faults")
    try:
        fault = Fault(kind, **options)
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None
    if not (is_scripted or fault.status or kind in DELAYS):
        raise UsageError(f"{source}: {kind} changes a scripted reply; a cassette takes only a status, slow or hang")
