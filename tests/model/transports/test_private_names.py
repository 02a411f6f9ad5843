import http.client

import pytest
import vcr
from vcr.cassette import Cassette
from vcr.patch import CassettePatcherBuilder
from vcr.stubs import VCRConnection

from harness import Model, ProviderError
from harness.model.transports.httpx_transport import http_libraries

CLIENTS = [(httpx.__name__, client) for httpx in http_libraries() for client in (httpx.Client, httpx.AsyncClient)]
NAMES = [
    *((package, client, "_transport_for_url") for package, client in CLIENTS),
    ("vcrpy", CassettePatcherBuilder, "_httpx"),
    ("vcrpy", CassettePatcherBuilder, "_httpx2"),
    ("vcrpy", Cassette, "can_play_response_for"),
    ("vcrpy", Cassette, "play_response"),
    ("vcrpy", Cassette, "filter_request"),
    ("vcrpy", Cassette, "append"),
    ("vcrpy", VCRConnection, "cassette"),
]


def patchable():
    return [http.client.HTTPConnection, *(vars(client).get("_transport_for_url") for _, client in CLIENTS)]


@pytest.mark.parametrize(("package", "owner", "name"), NAMES)
def test_a_name_that_is_gone_is_reported_and_nothing_stays_patched(monkeypatch, package, owner, name):
    monkeypatch.delattr(owner, name)
    before = patchable()
    with pytest.raises(ProviderError, match=rf"^{package} \S+ has no {owner.__name__}\.{name},"), Model().intercept():
        pass
    assert patchable() == before


def test_the_hook_that_came_with_vcrpy_10_is_required_only_from_then_on(monkeypatch):
    monkeypatch.delattr(Cassette, "_append_filtered_request", raising=False)
    monkeypatch.setattr(vcr, "__version__", "9.4.0")
    with Model().intercept():
        pass
    monkeypatch.setattr(vcr, "__version__", "10.0.0")
    with pytest.raises(ProviderError, match="_append_filtered_request"), Model().intercept():
        pass


def test_the_path_of_an_outer_cassette_is_required(tmp_path, monkeypatch):
    with vcr.use_cassette(str(tmp_path / "outer.yaml"), record_mode="none") as outer, monkeypatch.context() as patch:
        patch.delattr(outer, "_path")
        with pytest.raises(ProviderError, match=r"Cassette\._path"), Model().intercept():
            pass
