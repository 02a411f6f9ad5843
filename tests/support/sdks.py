"""What differs between the versions of the providers' SDKs that the tests run on."""

from importlib import import_module
from importlib.util import find_spec

import pytest

needs_responses = pytest.mark.skipif(not find_spec("openai.types.responses"), reason="this openai has no Responses API")


def httpx_of(sdk):
    """`httpx` or its fork `httpx2`: an SDK takes a client only from the one that it is built on."""
    client = next(base for base in sdk.DefaultHttpxClient.__mro__ if base.__name__ == "Client")
    return import_module(client.__module__.partition(".")[0])
