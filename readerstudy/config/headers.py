"""Headers that every page and download carries."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]

# Chromium checks where a form's redirect leads, and signing in through a provider leads there.
_PROVIDER = " {0.scheme}://{0.netloc}".format(urlsplit(settings.OIDC_ISSUER)) if settings.OIDC_ISSUER else ""
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    f"form-action 'self'{_PROVIDER}; frame-ancestors 'none'"
)


def protective_headers(get_response: View) -> View:
    def add_headers(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        # Readers and coordinators share hospital desktops, where Back must not reveal truth.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return add_headers
