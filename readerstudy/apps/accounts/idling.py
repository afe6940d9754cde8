"""A sign-in ends `SESSION_COOKIE_AGE` after its session was last saved. Being active saves it."""

import time
from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]

# Saving it at every request would double a reader's writes.
_RENEWALS_IN_A_LIFE = 30


def renew_sign_in(get_response: View) -> View:
    def renewing(request: HttpRequest) -> HttpResponse:
        # Read first, so that a sign-in does not end during its own long upload.
        was_signed_in = SESSION_KEY in request.session
        response = get_response(request)
        if was_signed_in and SESSION_KEY in request.session and "X-Unattended" not in request.headers:
            age_s = time.time() - request.session.get("renewed_at", 0)
            if age_s > settings.SESSION_COOKIE_AGE / _RENEWALS_IN_A_LIFE:
                request.session["renewed_at"] = time.time()
        return response

    return renewing
