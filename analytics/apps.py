from typing import TYPE_CHECKING

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_delete

if TYPE_CHECKING:
    from analytics.models import SavedReport


class AnalyticsConfig(AppConfig):
    name = "analytics"

    def ready(self) -> None:
        post_delete.connect(_delete_files, sender="analytics.SavedReport")


def _delete_files(instance: "SavedReport", **signal: object) -> None:
    transaction.on_commit(instance.delete_files)
