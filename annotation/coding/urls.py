from django.urls import path

from annotation.coding import api, views

urlpatterns = [
    path("label/", views.workbench, name="workbench"),
]

queue_calls = [
    path("next/", api.next_units, name="api-next"),
    path("answers/", api.answer, name="api-answer"),
    path("skip/", api.skip, name="api-skip"),
    path("flags/", api.flag, name="api-flag"),
    path("restore-skipped/", api.restore_skipped, name="api-restore-skipped"),
    path("put-down/", api.put_down, name="api-put-down"),
    path("earlier/", api.earlier, name="api-earlier"),
    path("neighbours/", api.neighbours, name="api-neighbours"),
    path("document/", api.document, name="api-document"),
    path("progress/", api.progress, name="api-progress"),
]
