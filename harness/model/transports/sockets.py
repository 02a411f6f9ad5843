"""The last guard: ask the owner about each connection, whichever client opens it."""

import errno
import os
import socket
import sys
import sysconfig
import traceback
from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from harness.base.files import short_path
from harness.base.serving import is_own_server
from harness.base.threads import hand_over, setting
from harness.base.urls import Address, address, address_of
from harness.model.transports.outgoing import current_outgoing
from harness.model.transports.owners import ConnectionAttempt, current_owner

_NOT_CALLERS = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]) + os.sep, "<frozen")
_CARRIERS = {"aiohappyeyeballs", "anyio", "httpcore", "httpcore2", "urllib3", "vcr"}
_RUNNERS = {"_pytest", "pluggy", "pytest", "xdist", "execnet"}

_looked_up_by = ContextVar("looked_up_by", default="")


@cache
def guard_sockets() -> None:
    """An audit hook, which no other library's patch can undo. Nor can we, so without an owner it does nothing."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.connect":
        connection, target = arguments
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            check_connection(address(_text(target[0]), target[1]))
    elif event == "socket.getaddrinfo" and arguments[0] and arguments[1]:
        port = _text(arguments[1])
        wanted = address(_text(arguments[0]), int(port) if port.isdigit() else {"http": 80, "https": 443}.get(port))
        if wanted.host not in ("localhost", socket.gethostname().lower()):  # a server looks these up to listen
            check_connection(wanted)


def check_connection(wanted: Address, *, asks_a_model: bool = False) -> None:
    owner, outgoing = current_owner(), current_outgoing()
    if owner is None or is_own_server(wanted) or (outgoing and outgoing.is_ours):
        return
    is_unseen = outgoing is None or address_of(outgoing.url) != wanted
    attempt = ConnectionAttempt(wanted, _looked_up_by.get() or _caller(), is_unseen, asks_a_model)
    if objection := owner.objection_to(attempt):
        raise ConnectionRefusedError(errno.ECONNREFUSED, f"harness: {objection}")


def _caller() -> str:
    """The innermost line of the user's own code, and the library that it went through."""
    library = None
    for frame, line in traceback.walk_stack(sys._getframe()):
        file, package = frame.f_code.co_filename, str(frame.f_globals.get("__name__")).partition(".")[0]
        if package in _RUNNERS:
            break
        if "site-packages" in file or "dist-packages" in file:
            if package not in _CARRIERS and package != "harness":
                library = package
        elif not file.startswith(_NOT_CALLERS):
            place = f"{frame.f_code.co_name} at {short_path(Path(file))}:{line}"
            return f"{library}, called from {place}," if library else place
    return library or "a thread or task"


@hand_over
def _same_caller(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    """An event loop looks a host up in its pool, where the stack does not show who asked."""
    return setting(_looked_up_by, _caller() if "getaddrinfo" in getattr(work, "__name__", "") else "")


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
