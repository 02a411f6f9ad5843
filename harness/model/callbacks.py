"""Stand in for the outside system that an agent calls back."""

from harness.base.jsonvalues import Json
from harness.base.serving import LocalHandler, LocalServer
from harness.checks.audit.records import decoded


class Receiver:
    """A loopback server for an agent's callbacks, as `model.callbacks()` returns it.

    It takes POST and PUT at `url` or any path under it, and answers 200.

    Attributes:
        url: where to send callbacks, such as "http://127.0.0.1:54321".
        received: the body of each callback, in order of arrival. It is parsed if it is JSON, and is otherwise text.
    """

    def __init__(self) -> None:
        self.received: list[Json] = []
        self._server = _CallbackServer(self.received)
        self.url = self._server.origin

    def close(self) -> None:
        """Stop listening. A Model closes its own receivers."""
        self._server.close()


class _CallbackServer(LocalServer):
    def __init__(self, received: list[Json]) -> None:
        self.received = received
        super().__init__(_CallbackHandler)


class _CallbackHandler(LocalHandler):
    server: _CallbackServer

    def do_POST(self) -> None:
        body = self.read_body()
        if body is None:
            self.send_error(400)
            return
        self.server.received.append(decoded(body.decode("utf-8-sig", errors="replace")))
        self.acknowledge()

    do_PUT = do_POST
