"""vcrpy hands a client the whole body at once. With these patches it arrives in pieces, as it would from a socket."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

import vcr.stubs

from harness.base.private import require_private


class CutBody(bytes):
    """Carries the cuts through vcrpy, which passes on only the body."""

    cuts: Sequence[int] = ()


@contextmanager
def bodies_in_pieces() -> Iterator[None]:
    """Enter it after vcrpy's own patches, which import its stubs for aiohttp if that is installed."""
    with ExitStack() as patches:
        patches.enter_context(patch.object(vcr.stubs, "VCRHTTPResponse", _ResponseInPieces))
        if stubs := sys.modules.get("vcr.stubs.aiohttp_stubs"):
            require_private(stubs, "MockStream", package="vcrpy")
            patches.enter_context(patch.object(stubs, "MockStream", _stream_in_pieces(stubs.MockStream)))
        yield


def _up_to_the_next_cut(body: bytes, position: int, wanted: int | None) -> int:
    """How many bytes a read may give. As for a file, -1 stands for all."""
    sizes = [cut - position for cut in getattr(body, "cuts", ()) if cut > position]
    if wanted is not None and wanted >= 0:
        sizes.append(wanted)
    return min(sizes, default=-1)


class _ResponseInPieces(vcr.stubs.VCRHTTPResponse):  # type: ignore[misc]
    """For urllib and requests. `read(n)` is left alone, since a real one waits until it has n bytes."""

    def read1(self, n: int | None = -1, **_: Any) -> Any:
        return self.read(_up_to_the_next_cut(self.recorded_response["body"]["string"], self.tell(), n))

    def stream(self, amt: int | None = 65536, decode_content: bool | None = None) -> Iterator[bytes]:
        while piece := self.read1(amt):
            yield piece


@cache
def _stream_in_pieces(whole: Any) -> Any:
    class StreamInPieces(whole):  # type: ignore[misc]
        """For aiohttp."""

        body, position = b"", 0

        def feed_data(self, data: bytes) -> Any:
            self.body = data
            return super().feed_data(data)

        async def read(self, n: int = -1) -> Any:
            if n < 0:
                return await super().read(n)
            piece = await super().read(_up_to_the_next_cut(self.body, self.position, n))
            self.position += len(piece)
            return piece

        async def readany(self) -> Any:
            return await self.read(len(self.body))

        async def readchunk(self) -> Any:
            return (await self.readany(), False) if isinstance(self.body, CutBody) else await super().readchunk()

    return StreamInPieces
