"""What the staff pages have in common."""

import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from readerstudy.errors import InputError


def submitted(request: HttpRequest) -> Any:
    """A form's data: None until it is posted."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusal_shown(request: HttpRequest, form: BaseForm | None = None) -> Iterator[None]:
    """Puts the message of an InputError on the form or, without one, on the next page."""
    try:
        yield
    except InputError as refusal:
        if form is None:
            messages.error(request, str(refusal))
        else:
            form.add_error(None, str(refusal))


def public_address(request: HttpRequest, path: str) -> str:
    """For someone else to open."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def download(content: bytes, file_name: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=file_name)
    content_type = mimetypes.guess_type(file_name)[0] or "application/octet-stream"
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})


def svg_response(content: bytes) -> HttpResponse:
    # A figure has inline styles, and needs nothing else.
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    return HttpResponse(content, "image/svg+xml", headers={"Content-Security-Policy": policy})
