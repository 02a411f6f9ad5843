"""The `--header` flag of the commands that talk to a server of tools."""

from harness.base.errors import UsageError
from harness.base.redaction import remember_keys
from harness.wire import keys_in_headers


def headers_from(flags: list[str]) -> dict[str, str]:
    """Any key among them is kept out of reports from now on."""
    headers = {}
    for flag in flags:
        name, colon, value = flag.partition(":")
        if not colon:
            raise UsageError("--header takes 'NAME: VALUE'")
        headers[name.strip()] = value.strip()
    remember_keys(keys_in_headers({name.lower(): value for name, value in headers.items()}))
    return headers
