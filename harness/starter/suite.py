"""A first suite, which passes at once and touches nothing real."""

import json
import re
from fnmatch import fnmatch
from glob import glob
from keyword import iskeyword
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.schemas import BadSchema
from harness.base.usercode import load_object
from harness.runtime import Executor
from harness.runtime.foreign_tools import is_tool
from harness.runtime.tools import refuse_without_instance
from harness.starter.pytest_settings import listed_setting
from harness.starter.rendering import literal, render

_SUITE = ("conftest.py", "test_level1_tools.py", "test_level2_loop.py", "level3.scenario.yaml", "cases.yaml")


def suite_files(root: Path, folder: Path, tools: str | None) -> dict[Path, str]:
    """The text of each file. `tools` is MODULE:NAME of the user's tools, or None for a sample."""
    source = _own_tools(tools) if tools else render("sample_tools.py")
    namespace: dict[str, Any] = {}
    exec(f"import harness\n{source}", namespace)  # the lines that the suite will run, so that a mistake shows now
    executor = namespace["EXECUTOR"]
    if tools:
        name, arguments = _example_call(executor)
        prompt = f"Use {name} with {literal(arguments)}."
    else:
        name, arguments = "query_order", {"order_id": "SO1001"}
        prompt = "Where is order SO1001?"
    values = {
        "folder": folder.as_posix(),
        "tools": source,
        "tool": literal(name),
        "json_arguments": literal(arguments),
        "python_arguments": _keywords(arguments),
        "prompt": literal(prompt),
        "fuzz_mark": render("fuzz_mark.py") if tools else "",
    }
    patterns = listed_setting(root, "python_files")
    files = {root / folder / _collected_name(file, patterns): render(file, **values) for file in _SUITE}
    files[root / folder / "tools.json"] = json.dumps(executor.definitions, ensure_ascii=False, indent=2) + "\n"
    return files


def default_folder(root: Path) -> Path:
    """Inside the project's `testpaths`, so that a bare run finds it."""
    patterns = listed_setting(root, "testpaths")
    paths = [path for each in patterns for path in sorted(glob(each, root_dir=root))]  # noqa: PTH207, which refuses "."
    existing = [path for path in paths if (root / path).is_dir()]
    return Path(existing[0] if existing else "tests") / "agent"


def _collected_name(file: str, patterns: list[str]) -> str:
    """A test module's name in the style of the project's `python_files`, such as `*_spec.py`."""
    if not file.startswith("test_") or any(fnmatch(file, pattern) for pattern in patterns):
        return file
    subject = file.removeprefix("test_").removesuffix(".py")
    names = [pattern.replace("*", subject) for pattern in patterns if re.fullmatch(r"\w*\*\w*\.py", pattern)]
    return names[0] if names else file


def _own_tools(reference: str) -> str:
    """Python that imports the user's tools, and makes an Executor of them."""
    found = load_object(reference)
    module, _, name = reference.partition(":")
    if isinstance(found, Executor):
        expression = name
    elif is_tool(found):
        refuse_without_instance(found)
        expression = f"harness.Executor([{name}])"
    elif found and isinstance(found, list | tuple) and all(map(is_tool, found)):
        for each in found:
            refuse_without_instance(each)
        expression = f"harness.Executor({name})"
    elif found and isinstance(found, dict) and all(map(is_tool, found.values())):
        for each in found.values():
            refuse_without_instance(each)
        expression = f"harness.Executor([harness.tool(function, name=name) for name, function in {name}.items()])"
    else:
        raise UsageError(f"{reference} is not an Executor, a tool function, or a list or dict of tool functions")
    return render("own_tools.py", module=module, name=name.partition(".")[0], expression=expression)


def _example_call(executor: Executor) -> tuple[str, JsonObject]:
    """The most harmless tool to write the examples for, with arguments that its schema allows."""
    from harness.fuzzing.inputs.space import InputSpace

    for tool in sorted(executor.tools.values(), key=lambda tool: (tool.needs_consent, tool.side_effects)):
        try:
            return tool.name, InputSpace(tool.parameters).plain
        except BadSchema:
            continue
    raise UsageError("no arguments could be made up for any of these tools; `harness lint` may say why")


def _keywords(arguments: JsonObject) -> str:
    """The arguments as Python source, to follow the tool's name in `call(...)`."""
    if not all(name.isidentifier() and not iskeyword(name) for name in arguments):
        return f", **{arguments!r}"
    return "".join(f", {name}={value!r}" for name, value in arguments.items())
