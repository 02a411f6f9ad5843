"""The last guard: ask the owner about each connection, whichever client opens it."""

import errno
import socket
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from harness.base.files import short_path
from harness.base.frames import is_library, is_standard, package_of, stack_from
from harness.base.patches import wrapped
from harness.base.serving import is_own_server
from harness.base.threads import hand_over, set_temporarily
from harness.base.urls import Address, address, address_of
from harness.model.transports.outgoing import current_outgoing
from harness.model.transports.owners import ConnectionAttempt, current_owner

_BENEATH_CLIENTS = {"aiohappyeyeballs", "anyio", "harness", "httpcore", "httpcore2", "urllib3", "vcr"}
_SERVICES = {"http": 80, "https": 443}
_TEST_RUNNERS = {"_pytest", "pluggy"}

_looked_up_by = ContextVar("looked_up_by", default="")


@contextmanager
def guarded_connections() -> Iterator[None]:
    """An audit hook would see the same, but it cannot be removed, and slows the whole process down."""
    with (
        wrapped(socket.socket, "connect", _checked_connect),
        wrapped(socket.socket, "connect_ex", _checked_connect),
        wrapped(socket, "getaddrinfo", _checked_look_up),
    ):
        yield


def _checked_connect(connect: Any) -> Any:
    def checked_connect(connection: socket.socket, target: Any, /) -> Any:
        if connection.family in (socket.AF_INET, socket.AF_INET6) and isinstance(target, tuple) and len(target) > 1:
            check_connection(address(_text(target[0]), target[1]))
        return connect(connection, target)

    return checked_connect


def _checked_look_up(getaddrinfo: Any) -> Any:
    """After it, a connection knows only a number."""

    def checked_look_up(host: Any, port: Any, *more: Any, **keywords: Any) -> Any:
        if host and port:
            service = _text(port)
            wanted = address(_text(host), int(service) if service.isdigit() else _SERVICES.get(service))
            if wanted.host not in ("localhost", socket.gethostname().lower()):  # a server looks these up to listen
                check_connection(wanted)
        return getaddrinfo(host, port, *more, **keywords)

    return checked_look_up


def check_connection(wanted: Address, *, asks_a_model: bool = False) -> None:
    owner, outgoing = current_owner(), current_outgoing()
    if owner is None or is_own_server(wanted) or (outgoing and outgoing.is_ours):
        return
    is_unseen = outgoing is None or address_of(outgoing.url) != wanted
    attempt = ConnectionAttempt(wanted, _looked_up_by.get() or _caller(), is_unseen, asks_a_model)
    if reason := owner.refusal_reason(attempt):
        raise ConnectionRefusedError(errno.ECONNREFUSED, f"harness: {reason}")


def _caller() -> str:
    """The innermost line of the user's own code, and the library that it went through."""
    library = None
    for frame in stack_from(sys._getframe()):
        if package_of(frame) in _TEST_RUNNERS:
            break
        if not is_library(frame):
            code = frame.f_code
            place = f"{code.co_name} at {short_path(Path(code.co_filename))}:{frame.f_lineno}"
            return f"{library}, called from {place}," if library else place
        if not is_standard(frame) and package_of(frame) not in _BENEATH_CLIENTS:
            library = package_of(frame)
    return library or "a thread or task"


@hand_over
def _same_caller(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    """An event loop looks a host up in its pool, where the stack does not show who asked."""
    return set_temporarily(_looked_up_by, _caller() if "getaddrinfo" in getattr(work, "__name__", "") else "")


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
