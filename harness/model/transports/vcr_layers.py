"""Put vcrpy's patches on and take them off, among those of cassettes that the tests open themselves."""

import http.client
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import vcr
from vcr.cassette import Cassette
from vcr.patch import CassettePatcherBuilder
from vcr.stubs import VCRConnection

from harness.base.private import require_private
from harness.model.transports.handler import Respond
from harness.model.transports.vcr_bridge import Bridge
from harness.model.transports.vcr_calls import whole_calls
from harness.model.transports.vcr_pieces import bodies_in_pieces


@dataclass
class _PatchSet:
    bridge: Bridge
    patches: ExitStack
    users: int = 0


_LIBRARIES = {
    "_aiohttp": "aiohttp",
    "_boto3": "botocore",
    "_httplib2": "httplib2",
    "_requests": "urllib3",
    "_tornado": "tornado",
    "_urllib3": "urllib3",
}
"""By the method of vcrpy's that patches each. If one is renamed, only time is lost."""

_lock = threading.RLock()
_layers: list[_PatchSet] = []


@contextmanager
def vcr_patches(respond: Respond) -> Iterator[None]:
    """Ours go on top. They come off only from the top, or a cassette that was opened later would lose its own."""
    _require_hooks()
    with _lock:
        if not (_layers and _is_on_top(_layers[-1])):
            _layers.append(_new_layer(respond))
        layer = _layers[-1]
        layer.users += 1
    try:
        yield
    finally:
        with _lock:
            layer.users -= 1
            while _layers and not _layers[-1].users and _is_on_top(_layers[-1]):
                _layers.pop().patches.close()


def _new_layer(respond: Respond) -> _PatchSet:
    bridge = Bridge(respond, _top_cassette())
    with ExitStack() as patches:
        for patcher in _Patchers(bridge).build():
            patches.enter_context(patcher)
        patches.enter_context(bodies_in_pieces())
        patches.enter_context(whole_calls())
        return _PatchSet(bridge, patches.pop_all())


def _top_cassette() -> Any:
    return getattr(http.client.HTTPConnection, "cassette", None)


def _is_on_top(layer: _PatchSet) -> bool:
    """None is there while vcrpy sends a request, or while a library of mocks has the class."""
    top = _top_cassette()
    return top is None or top is layer.bridge


def _require_hooks() -> None:
    """An override of a method that vcrpy no longer has would never be called, and requests would get out."""
    for name in ("_httpx", "_httpx2"):
        require_private(CassettePatcherBuilder, name, package="vcrpy")
    for name in ("can_play_response_for", "play_response", "filter_request", "append"):
        require_private(Cassette, name, package="vcrpy")
    if int(vcr.__version__.partition(".")[0]) >= 10:
        require_private(Cassette, "_append_filtered_request", package="vcrpy")
    require_private(VCRConnection, "cassette", package="vcrpy")  # where the cassette of an outer patch is found


class _Patchers(CassettePatcherBuilder):  # type: ignore[misc]
    """vcrpy's patches, less those for httpx, which intercept.py makes."""

    def _no_patches(self) -> tuple[()]:
        return ()

    _httpx = _httpx2 = _no_patches


# vcrpy would search for each missing library anew, whenever it patches.
for _name, _library in _LIBRARIES.items():
    if not (_library in sys.modules or find_spec(_library)):
        setattr(_Patchers, _name, _Patchers._no_patches)
