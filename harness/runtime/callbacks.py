"""POST each receipt to an outside system."""

import http.client
import logging
from contextlib import closing

from harness.base.errors import UsageError
from harness.base.redaction import url_without_keys
from harness.base.urls import http_url
from harness.runtime.invocations import Invocation
from harness.runtime.receipts import Receipt, json_text

TIMEOUT_SECONDS = 5


class CallbackSender:
    def __init__(self, url: str) -> None:
        parts = http_url(url)
        if not parts or parts.username:
            raise UsageError("callback_url: must be an http or https URL with no user name")
        self._url = parts
        self._shown_url = url_without_keys(url)

    def send(self, invocation: Invocation, receipt: Receipt) -> None:
        """One attempt, with no proxy or redirect. A failure is logged, since it changes nothing about the call."""
        body = json_text({**receipt.to_dict(), "trace_id": invocation.request.trace_id}).encode()
        target = self._url._replace(scheme="", netloc="", fragment="", path=self._url.path or "/").geturl()
        connection_class = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connection_class(self._url.netloc, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request("POST", target, body, {"Content-Type": "application/json"})
                status = connection.getresponse().status
            if status >= 300:
                raise http.client.HTTPException(f"HTTP {status}")
        except (OSError, ValueError, http.client.HTTPException) as error:
            logging.getLogger("harness").error("%s: no callback for %s: %s", self._shown_url, invocation.call_id, error)
