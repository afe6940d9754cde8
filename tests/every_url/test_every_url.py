import csv
import io
import re
import zipfile
from contextlib import contextmanager

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from cnn_service import families
from tests.every_url.access import ALLOWED, ROLES
from tests.every_url.world import TYPED, World, url_patterns
from tests.support.models import Informer

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _instant_model(monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "zonal-cnn", Informer())


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def visitors(world):
    """For each role, a function that gives a fresh client, so that one's sign-out ends no other's."""

    def signed_in(user):
        client = Client()
        if user:
            client.force_login(user)

        def fresh():
            copy = Client()
            copy.cookies.update(client.cookies)
            return copy

        return fresh

    return {role: signed_in(world.people[role]) for role in ROLES}


def is_let_in(client, address):
    for ask in (client.get, client.post):
        with undone():
            response = ask(address)
        is_sent_to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
        if response.status_code not in (403, 404, 405) and not is_sent_to_sign_in:
            return True
    return False


def pages(world):
    """What each URL gives the first role that may use it, and the queries that it takes."""
    clients = visitors(world)
    for name, arguments in url_patterns():
        with undone(), CaptureQueriesContext(connection) as queries:
            address = world.address(name, arguments)
            before = len(queries)
            response = clients[max(ALLOWED[name])]().get(address)
            count = len(queries) - before
        if response.status_code == 200:
            yield name, response, count


def test_no_url_is_unknown_and_there_is_no_admin_site(client):
    assert {name for name, _ in url_patterns()} == set(ALLOWED)
    assert client.get("/admin/").status_code == 404


def test_each_url_lets_in_its_roles_and_no_other():
    world = World()
    clients = visitors(world)
    found = {
        name: {role for role in ROLES if is_let_in(clients[role](), world.address(name, arguments))}
        for name, arguments in url_patterns()
    }
    assert {name: roles ^ ALLOWED[name] for name, roles in found.items() if roles != ALLOWED[name]} == {}


def test_no_page_takes_more_queries_for_more_rows():
    few = {name: count for name, _, count in pages(World())}
    many = {name: count for name, _, count in pages(World("large", patients=12, readers=5))}
    assert len(few) > 45
    assert {name: (count, many[name]) for name, count in few.items() if many[name] > count} == {}


def test_what_users_type_stays_text_and_no_page_names_another_host():
    shown = set()
    for name, response, _ in pages(World()):
        assert not re.search(
            r"[<=]1|[\r\n]", response.get("Content-Disposition", "").replace("filename=", "")
        )
        for file, content in parts_of(name, response.content, response["Content-Type"]):
            text = content.decode("utf-8-sig", errors="replace")
            if "typed" in text:
                shown.add(file)
            if file.endswith(".csv"):
                cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
                assert not [cell for cell in cells if cell.startswith("=")], file
            elif file.endswith((".html", ".svg", ".xml")):
                assert TYPED[4:-4] not in text, file
                assert "<f>" not in text, file
                assert not re.search(r"""(?:src|href|action)=["'](?:https?:)?//""", text), file
    assert len(shown) > 45
    assert {file.rpartition(".")[2] for file in shown} >= {"html", "csv", "svg", "xml"}


def parts_of(name, content, content_type=""):
    if not content.startswith(b"PK"):
        kind = re.search("html|svg|csv|$", content_type)[0]
        yield f"{name}.{kind}" if kind else name, content
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for inner in archive.namelist():
            yield from parts_of(f"{name}/{inner}", archive.read(inner))
