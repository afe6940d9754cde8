import re
from datetime import timedelta

import pytest
from django.utils import timezone

from readerstudy.apps.accounts import links
from readerstudy.apps.accounts.models import AccessLink, User
from tests.support.studies import PASSWORD, account, admin

pytestmark = pytest.mark.django_db
NEW = {
    "name": "Someone",
    "username": "someone",
    "password1": "another long password",
    "password2": "another long password",
}


def link_on(response):
    return re.search(r'value="http://testserver(/join/[^"]+)"', response.text)[1]


def test_the_first_admins_link_works_once_and_gives_every_role(client):
    replaced, path = links.first_admin_path(), links.first_admin_path()
    assert client.get(replaced).status_code == 410
    assert client.post(path, NEW).status_code == 302
    assert User.objects.get().roles == ["admin", "coordinator", "statistician"]
    assert client.post(path, NEW | {"username": "second"}).status_code == 410
    assert links.first_admin_path() is None


def test_a_weak_password_or_a_taken_name_does_not_use_the_link_up(client):
    account("Someone")
    path = links.first_admin_path()
    assert "That username is taken" in client.post(path, NEW).text
    assert (
        "too short" in client.post(path, NEW | {"username": "new", "password1": "x", "password2": "x"}).text
    )
    assert client.post(path, NEW | {"username": "new"}).status_code == 302


def test_an_invitation_needs_no_mail_and_is_stored_only_as_a_digest(client, mailoutbox):
    client.force_login(admin())
    path = link_on(client.post("/people/", {"name": "<b>Invited</b>", "is_statistician": "on"}, follow=True))
    assert path.split("/")[2] not in str(AccessLink.objects.values())
    assert "<b>Invited" not in client.get("/people/").text
    client.post(path, NEW)
    assert User.objects.get(username="someone").roles == ["statistician"]
    assert mailoutbox == []


def test_a_reset_keeps_the_username_and_ends_the_old_sign_in(client, django_user_model):
    reader = account("reader")
    elsewhere = type(client)()
    elsewhere.force_login(reader)
    client.force_login(admin())
    client.post(link_on(client.post(f"/people/{reader.pk}/link/", follow=True)), NEW)
    assert not client.login(username="reader", password=PASSWORD)
    assert client.login(username="READER", password=NEW["password1"])
    assert elsewhere.get("/read/").status_code == 302


def test_an_expired_link_or_one_for_a_switched_off_account_is_refused(client):
    path = links.issue_path(account("reader"), None)
    assert client.get(path).status_code == 200
    User.objects.update(is_active=False)
    assert client.get(path).status_code == 410
    User.objects.update(is_active=True)
    AccessLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(path).status_code == 410


def test_no_account_passes_between_staff_and_reader(client):
    client.force_login(admin())
    reader, statistician = account("reader"), account("statistician", "is_statistician")
    client.post(f"/people/{reader.pk}/", {"name": "reader", "is_active": "on", "is_coordinator": "on"})
    refused = client.post(f"/people/{statistician.pk}/", {"name": "statistician", "is_active": "on"})
    assert "at least one role" in refused.text
    assert list(User.objects.readers()) == [reader]


def test_an_admin_cannot_lock_themselves_out(client):
    client.force_login(admin())
    assert "your own access" in client.post(f"/people/{admin().pk}/", {"name": "a", "is_admin": "on"}).text
    assert admin().is_active
