import pytest

from cnn_service import families
from tests.support import studies
from tests.support.models import Informer, with_settings


@pytest.fixture
def quick_cnn(monkeypatch):
    for name in ("zonal-cnn", "unrouted-cnn"):
        presets = families.FAMILIES[name].presets
        monkeypatch.setitem(presets, "small", with_settings(presets["small"], steps=3, filters=2))


@pytest.fixture
def informer(monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "zonal-cnn", Informer())


@pytest.fixture
def coordinator(client):
    client.force_login(studies.admin())
    return client
