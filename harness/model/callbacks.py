"""Stand in for the outside system that an agent calls back."""

from harness.base.jsonvalues import Json
from harness.base.serving import LocalHandler, LocalServer
from harness.checks.audit.records import decoded


class Receiver:
    """Takes POST and PUT on loopback, at `url` or any path under it, and answers 200."""

    def __init__(self) -> None:
        self.received: list[Json] = []
        """The body of each callback, in order of arrival: JSON where it is JSON, else text."""
        self._server = _Server(self.received)
        self.url = self._server.origin

    def close(self) -> None:
        self._server.close()


class _Server(LocalServer):
    def __init__(self, received: list[Json]) -> None:
        self.received = received
        super().__init__(_Handler)


class _Handler(LocalHandler):
    server: _Server

    def do_POST(self) -> None:
        if (body := self.read_body()) is None:
            return self.send_error(400)
        self.server.received.append(decoded(body.decode("utf-8-sig", errors="replace")))
        return self.acknowledge()

    do_PUT = do_POST
