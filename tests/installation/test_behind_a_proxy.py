from tests.support.product import Product
from tests.support.visitor import Visitor

ADDRESS = "https://study.example.org"


def test_with_an_https_address_the_deployment_is_clean_and_cookies_are_secure(tmp_path):
    product = Product(tmp_path / "home", READERSTUDY_URL=ADDRESS)
    assert "no issues (0 silenced)" in product.run("check", "--deploy", "--fail-level", "WARNING").stdout
    with product.serving("serve", "--no-workers"):
        visitor, proxied = Visitor(product.url), {"Host": "study.example.org", "X-Forwarded-Proto": "https"}
        page = visitor.get("/sign-in/", headers=proxied, allow_redirects=False)
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
        assert "unsafe" not in page.headers["Content-Security-Policy"]
        assert visitor.get("/sign-in/", allow_redirects=False).headers["Location"] == f"{ADDRESS}/sign-in/"
        assert visitor.get("/health/", allow_redirects=False).text == "ok"
        stranger = visitor.get(
            "/sign-in/", headers=proxied | {"Host": "other.example.org"}, allow_redirects=False
        )
        assert stranger.status_code == 400
