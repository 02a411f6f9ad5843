"""Find and call the user's Python objects."""

import inspect
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError


def load_object(reference: str) -> Any:
    """Import `MODULE:NAME`, looking in the current folder first, as `python -m` does."""
    module_name, _, name = reference.partition(":")
    if not module_name or not name:
        raise UsageError(f"{reference!r} is not of the form MODULE:NAME, such as myapp.tools:executor")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return reduce(getattr, name.split("."), import_module(module_name))
    except Exception as error:
        raise UsageError(f"{reference}: could not be imported: {type(error).__name__}: {error}") from error


def resolved(value: Any) -> Any:
    """What a sync or async function returned, run to its end. Not for use inside a running event loop."""
    if not inspect.isawaitable(value):
        return value
    import asyncio

    async def wait() -> Any:
        return await value

    return asyncio.run(wait())
