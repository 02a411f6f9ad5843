"""The transport that needs no set-up. It patches this process's HTTP clients, even those built at import.

vcrpy patches `requests`, `urllib` and `aiohttp`. httpx is patched here instead, because vcrpy takes its own patch off
httpx whenever another library's request passes through, which would let a concurrent model request out.
"""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

from harness.base.patches import SharedPatch, wrapped
from harness.base.private import require_private
from harness.base.threads import following_threads, hand_over
from harness.model.transports.forks import follow_forks
from harness.model.transports.handler import Answer, Delayed
from harness.model.transports.httpx_transport import Transport, http_libraries
from harness.model.transports.outgoing import current_outgoing
from harness.model.transports.owners import Owner, current_owner, is_owned, owning
from harness.model.transports.socket_writes import guarded_writes
from harness.model.transports.sockets import guarded_connections
from harness.wire import HttpRequest

# These lead to an app in this process, which may be the agent under test behind a model API of its own.
_IN_PROCESS = ("ASGITransport", "WSGITransport", "_TestClientTransport")


@contextmanager
def intercepting(owner: Owner) -> Iterator[None]:
    """Patches all the libraries or, if one of them has changed, none."""
    from harness.model.transports.vcr_layers import vcr_patches

    for httpx in http_libraries():
        for client in (httpx.Client, httpx.AsyncClient):
            require_private(client, "_transport_for_url", package=httpx.__name__)
    follow_forks()
    with refusing_late_requests, vcr_patches(_dispatch), owning(owner):
        yield


def _dispatch(request: HttpRequest) -> Answer | Delayed:
    """One library may send through another, as httpx can through aiohttp. The request is seen by the outer one."""
    owner, outgoing = current_owner(), current_outgoing()
    if owner is None or (outgoing and outgoing.is_for(request.url)):
        return None
    return owner.respond(request)


@contextmanager
def _lasting_patches() -> Iterator[None]:
    with ExitStack() as patches:
        patches.enter_context(following_threads)
        patches.enter_context(wrapped(asyncio.BaseEventLoop, "create_task", _keeping_patches))
        patches.enter_context(guarded_connections())
        patches.enter_context(guarded_writes())
        for httpx in http_libraries():
            for client in (httpx.Client, httpx.AsyncClient):
                patches.enter_context(wrapped(client, "_transport_for_url", _with_our_transport))
        yield


def _with_our_transport(original: Any) -> Any:
    def transport_for_url(client: Any, url: Any) -> Any:
        real = original(client, url)
        if isinstance(real, Transport) or type(real).__name__ in _IN_PROCESS or current_owner() is None:
            return real
        return Transport(_dispatch, real)

    return transport_for_url


refusing_late_requests = SharedPatch(_lasting_patches)
"""The patches that stay for as long as any work of an owner's runs. They leave all other code alone."""


@hand_over
def _keep_patches(work: object, lifetime: ExitStack) -> AbstractContextManager[None]:
    if is_owned():
        lifetime.enter_context(refusing_late_requests)
    return nullcontext()


def _keeping_patches(create_task: Any) -> Any:
    def create_task_that_keeps_them(*positional: Any, **keywords: Any) -> Any:
        task = create_task(*positional, **keywords)
        if is_owned():
            lifetime = ExitStack()
            lifetime.enter_context(refusing_late_requests)
            task.add_done_callback(lambda _: lifetime.close())
        return task

    return create_task_that_keeps_them
