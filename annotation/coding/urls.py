from django.urls import path

from annotation.coding import api, views

urlpatterns = [
    path("label/", views.workbench, name="workbench"),
]

queue_calls = [
    path("next/", api.next_unit, name="api-next"),
    path("answers/", api.answer, name="api-answer"),
    path("skip/", api.skip, name="api-skip"),
    path("restore-skipped/", api.restore_skipped, name="api-restore-skipped"),
]
