import socket
from importlib import import_module

import pytest

PACKAGES = {
    "openai_agents": ["agents"],
    "pydantic_ai": ["pydantic_ai"],
    "langgraph": ["langchain.agents", "langchain_openai"],
    "anthropic": ["anthropic"],
}


@pytest.fixture(autouse=True)
def offline(no_provider_settings, provider, monkeypatch):
    """Telemetry is off, and the base URLs lead to a server of ours that no request should reach."""
    monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url.removesuffix("/v1"))
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "unused")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    elsewhere, look_up = [], socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            elsewhere.append(host)
            raise OSError(f"{host} is not loopback")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    yield
    assert (elsewhere, provider.requests) == ([], [])


@pytest.fixture
def desk(request):
    """The order desk on the framework that the parameter names, or the test module's FRAMEWORK."""
    name = getattr(request, "param", None) or request.module.FRAMEWORK
    for package in PACKAGES[name]:
        pytest.importorskip(package, reason=f"{package} is not installed; see the `frameworks` dependency group")
    return import_module(f"tests.frameworks.desks.on_{name}")
