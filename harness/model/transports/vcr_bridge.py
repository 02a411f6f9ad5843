"""A vcrpy cassette that holds nothing itself, and hands each request to a responder."""

import http.client
import json
from collections.abc import Iterator
from typing import Any

from vcr.cassette import Cassette
from vcr.filters import decode_response
from vcr.record_mode import RecordMode

from harness.base.private import require_private
from harness.model.transports.delays import waited
from harness.model.transports.handler import Answer, Forward, Respond
from harness.model.transports.vcr_calls import current_call
from harness.model.transports.vcr_pieces import CutBody
from harness.wire.http import HttpRequest, HttpResponse, header_values


class Bridge(Cassette):  # type: ignore[misc]
    """What the responder does not want goes to the cassette that the test was already inside, if there is one."""

    def __init__(self, respond: Respond, outer: Any) -> None:
        if outer is not None and outer.write_protected:
            require_private(outer, "_path", package="vcrpy")
            super().__init__(outer._path, record_mode=RecordMode.NONE)  # so that vcrpy's refusal names that file
        else:
            super().__init__("", record_mode=RecordMode.ALL)
        self._respond = respond
        self._outer = outer

    def can_play_response_for(self, request: Any) -> bool:
        answer = self._response_to(request)
        if answer is None and self._outer is not None:
            return bool(self._outer.can_play_response_for(request))
        return isinstance(answer, HttpResponse)

    def play_response(self, request: Any) -> Any:
        answer = self._response_to(request)
        if not isinstance(answer, HttpResponse):
            return self._outer.play_response(request)
        body = CutBody(answer.body)
        body.cuts = answer.cuts
        return {
            "status": {"code": answer.status, "message": http.client.responses.get(answer.status, "")},
            "headers": {name: header_values(name, value) for name, value in answer.headers.items()},
            "body": {"string": body if body.cuts else answer.body},
            "url": request.uri,
        }

    def filter_request(self, request: Any) -> Any:
        if self._response_to(request) is not None:
            return request
        return request if self._outer is not None and self._outer.filter_request(request) else None

    def append(self, request: Any, response: Any) -> None:
        answer = self._response_to(request)
        if not isinstance(answer, Forward):
            if self._outer is not None:
                self._outer.append(request, response)
        elif call := current_call.get():
            call.response = _plain_response(response)
        else:
            answer.done(_plain_response(response))

    _append_filtered_request = append  # what vcrpy 10 calls in its place

    def _response_to(self, request: Any) -> Answer:
        """vcrpy asks about one request several times, and the responder must get it only once."""
        if not hasattr(request, "harness_answer"):
            headers = {name.lower(): _header_text(value) for name, value in request.headers.items()}
            plain = HttpRequest(request.method.upper(), request.uri, headers, _body(request))
            call = current_call.get()
            request.harness_answer = call.answer_for(plain, self._respond) if call else waited(self._respond(plain))
            if isinstance(request.harness_answer, Forward) and (body := request.harness_answer.body):
                request.body, request.headers["Content-Length"] = body, str(len(body))
        answer: Answer = request.harness_answer
        return answer


def _plain_response(response: Any) -> HttpResponse:
    decoded = decode_response({**response, "body": {"string": response["body"].get("string", b"")}})
    headers = {name.lower(): ", ".join(values) for name, values in decoded["headers"].items()}
    return HttpResponse(decoded["status"]["code"], headers, decoded["body"]["string"])


def _header_text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _body(request: Any) -> bytes:
    body = request.body
    if isinstance(body, dict | list):  # aiohttp's `json=`, or the fields of its `data=`
        return json.dumps(body, default=str).encode()
    if isinstance(body, Iterator):  # a file or a generator, of which vcrpy gives a fresh copy each time
        return b"".join(piece.encode() if isinstance(piece, str) else piece for piece in body)
    return body if isinstance(body, bytes) else b""
