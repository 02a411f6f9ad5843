"""Append one line of JSON for each state that a call enters."""

import logging
import os
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import parse_arguments
from harness.base.redaction import credentials_in, key_redactor, redacted_text
from harness.runtime.invocations import Invocation
from harness.runtime.receipts import Receipt, json_text, now

FORMAT_VERSION = 1


class AuditLog:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._redact = key_redactor()
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._append(b"")
        except OSError as error:
            raise UsageError(f"{path}: the audit log cannot be written: {error.strerror}") from None

    def write(self, invocation: Invocation, receipt: Receipt) -> None:
        """A failure is logged, not raised: the model must still learn how its call ended."""
        arguments = parse_arguments(invocation.arguments)[0]
        record = {
            "version": FORMAT_VERSION,
            "timestamp": now(),
            **invocation.request._asdict(),
            "call_id": invocation.call_id,
            "tool_name": invocation.name,
            "arguments": invocation.arguments if arguments is None else arguments,
            "status": receipt.status,
            "result": receipt.data,
            "error": receipt.to_dict()["error"],
            "retry_count": receipt.retry_count,
        }
        try:
            self._append(f"{self._redacted(json_text(record))}\n".encode(errors="backslashreplace"))
        except (OSError, RecursionError) as error:
            logging.getLogger("harness").error("%s: no audit record for %s: %s", self._path, invocation.call_id, error)

    def _redacted(self, line: str) -> str:
        if not self._redact.may_change(line):
            return line
        return redacted_text(line, self._redact.knowing(credentials_in(line)))

    def _append(self, line: bytes) -> None:
        """One write in append mode, so that the lines of threads and processes do not mix."""
        with self._path.open("ab") as file:
            file.write(line)
