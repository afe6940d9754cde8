"""Django's own session store and backend, with the two queries of every request prepared."""

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db import models
from django.utils import timezone

from readerstudy.apps.accounts.models import User
from readerstudy.apps.prepared import prepared

_live_session = prepared(
    lambda key, now: Session.objects.filter(pk=key, expire_date__gt=now),
    models.CharField(),
    models.DateTimeField(),
)
_active_user = prepared(
    lambda pk: User.objects.filter(pk=pk, is_active=True).order_by(), models.BigIntegerField()
)


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        session = _live_session(self.session_key, timezone.now())
        if session is None:
            self._session_key = None
        return session


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return _active_user(user_id)
