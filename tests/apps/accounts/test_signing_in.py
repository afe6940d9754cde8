import time
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db.models import F

from readerstudy.apps.accounts import links
from tests.support.one_time_codes import code_for
from tests.support.studies import PASSWORD, account, admin

pytestmark = pytest.mark.django_db


def sign_in(client, username="reader", password=PASSWORD):
    return client.post("/sign-in/", {"login": username, "password": password}, follow=True)


def is_signed_in(client, **headers):
    return client.get("/account/", headers=headers).status_code == 200


def with_codes(client):
    user = account("reader")
    sign_in(client)
    asked = client.get("/account/codes/on/")["Location"]
    key = client.post(asked, {"password": PASSWORD}, follow=True).context["form"].secret
    assert "Switch off" in client.post("/account/codes/on/", {"code": code_for(key)}, follow=True).text
    client.logout()
    return user, key


def test_five_failures_lock_one_account_for_a_quarter_of_an_hour(client, monkeypatch):
    account("reader"), account("other")
    for spelling in ("reader", "Reader", "READER", " reader", "reader "):
        assert "do not match" in sign_in(client, spelling, "wrong").text
    assert "Too many attempts" in sign_in(client).text
    assert not is_signed_in(client)
    sign_in(client, "other")
    assert is_signed_in(client)

    client.logout()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 15 * 60)
    sign_in(client)
    assert is_signed_in(client)


def test_a_password_link_ends_the_lock_out(client):
    user = account("reader")
    for _ in range(5):
        sign_in(client, password="wrong")
    client.post(links.issue_path(user, None), {"password1": PASSWORD, "password2": PASSWORD})
    client.logout()
    sign_in(client)
    assert is_signed_in(client)


def test_many_readers_behind_one_address_can_sign_in_together(client):
    for number in range(35):
        assert "Sign out" in sign_in(client, account(f"reader{number}").username).text
        client.logout()


@pytest.mark.parametrize(("headers", "stays"), [({}, True), ({"X-Unattended": "yes"}, False)])
def test_half_an_idle_hour_signs_out_and_a_refreshing_page_is_idle(client, monkeypatch, headers, stays):
    def let_twenty_minutes_pass():
        Session.objects.update(expire_date=F("expire_date") - timedelta(minutes=20))
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 20 * 60)

    account("reader")
    sign_in(client)
    let_twenty_minutes_pass()
    assert is_signed_in(client, **headers)
    let_twenty_minutes_pass()
    assert is_signed_in(client) == stays


def test_with_two_steps_neither_a_password_nor_a_link_is_enough(client):
    user, key = with_codes(client)
    assert "Enter your code" in sign_in(client).text
    assert not is_signed_in(client)

    client.logout()
    chosen = {"password1": PASSWORD, "password2": PASSWORD}
    assert "Enter your code" in client.post(links.issue_path(user, None), chosen, follow=True).text
    client.post("/sign-in/code/", {"code": code_for(key, steps_ahead=5)})
    assert not is_signed_in(client)
    client.post("/sign-in/code/", {"code": code_for(key, steps_ahead=1)})
    assert is_signed_in(client)


def test_someone_else_can_sign_in_where_a_code_was_being_asked_for(client):
    with_codes(client), account("other")
    assert "Sign in as someone else" in sign_in(client).text
    client.post("/sign-out/")
    sign_in(client, "other")
    assert is_signed_in(client)


def test_guessing_codes_locks_out_too(client):
    _, key = with_codes(client)
    sign_in(client)
    for _ in range(5):
        client.post("/sign-in/code/", {"code": code_for(key, steps_ahead=5)})
    assert "Too many attempts" in client.post("/sign-in/code/", {"code": code_for(key, steps_ahead=1)}).text


def test_an_admin_lets_in_someone_who_lost_their_phone(client):
    user, _ = with_codes(client)
    client.force_login(admin())
    assert "needs a code" in client.get(f"/people/{user.pk}/").text
    client.post(f"/people/{user.pk}/methods/")
    client.logout()
    sign_in(client)
    assert is_signed_in(client)


def test_an_account_that_is_switched_off_cannot_sign_in(client):
    user = account("reader")
    user.is_active = False
    user.save()
    sign_in(client)
    assert not is_signed_in(client)
