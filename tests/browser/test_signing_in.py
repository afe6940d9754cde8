from tests.browser.staff_pages import PASSWORD, Person
from tests.support.one_time_codes import code_for
from tests.support.product import Product
from tests.support.provider import SECRET, provider


def test_an_institution_signs_in_only_a_linked_account_and_the_code_is_still_asked(browser, tmp_path):
    with (
        provider() as hospital,
        Product(tmp_path / "home", **hospital.variables).serving("serve", "--no-workers") as product,
    ):
        product.python("from tests.support.studies import account; account('reader')")
        reader = Person(browser, product)
        reader.page.goto(product.url)
        reader.press("Sign in with Test hospital")
        reader.sees("not linked to one here")
        reader.screenshot("sign-in-unlinked")

        reader.sign_in("reader")
        reader.follow("reader")
        reader.press("Link your account")
        reader.fill(Password=PASSWORD)
        reader.press("Go on")
        reader.sees("The accounts are linked")
        assert (hospital.asked["scope"], hospital.sent["client_secret"]) == ("openid", SECRET)
        assert "code_verifier" in hospital.sent
        reader.follow("Set up")
        assert reader.pictures_are_shown() == 1
        reader.screenshot("codes-on")
        key = reader.page.locator("#key").inner_text()
        reader.page.locator("[name=code]").fill(code_for(key))
        reader.press("Switch on")
        reader.sees("now takes a code")
        reader.screenshot("own-account")

        reader.press("Sign out")
        hospital.subject = "another"
        reader.press("Sign in with Test hospital")
        reader.sees("not linked to one here")
        hospital.subject = "one"
        reader.press("Sign in with Test hospital")
        reader.page.locator("[name=code]").fill(code_for(key, steps_ahead=1))
        reader.screenshot("sign-in-code")
        reader.press("Go on")

        reader.follow("reader")
        reader.follow("Unlink")
        reader.press("Unlink")
        reader.fill(Password=PASSWORD)
        reader.press("Go on")
        reader.sees("no longer linked")
        assert [fault for fault in reader.faults if not fault.startswith(hospital.issuer)] == []
