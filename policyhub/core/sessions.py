"""Who a request is from. These are Django's own two reads, prepared, as every save waits for them."""

from datetime import datetime
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from policyhub.core.models import User
from policyhub.core.prepared import first, prepared


@prepared
def _session_data(key: str, now: datetime) -> QuerySet[Session, str]:
    return Session.objects.filter(session_key=key, expire_date__gt=now).values_list("session_data", flat=True)


@prepared
def _active_user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id, is_active=True)


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        data = first(_session_data(self.session_key or "", timezone.now()))
        return super().load() if data is None else self.decode(data)  # Django drops an unknown key


class PasswordBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return first(_active_user(user_id))
