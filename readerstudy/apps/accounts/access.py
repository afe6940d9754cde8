"""Who may call a view. Being signed in is the default, which middleware enforces."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from readerstudy.apps.accounts.models import User

View = Callable[..., HttpResponseBase]


def signed_in_user(request: HttpRequest) -> User:
    return cast(User, request.user)


def _only(is_allowed: Callable[[User], bool]) -> Callable[[View], View]:
    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not is_allowed(signed_in_user(request)):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return guarded

    return guard


admins_only = _only(lambda user: user.is_admin)
coordinators_only = _only(lambda user: user.is_coordinator)
staff_only = _only(lambda user: not user.is_reader)
readers_only = _only(lambda user: user.is_reader)
