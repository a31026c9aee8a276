from django.urls import path

from annotation.review import unit_page, views

urlpatterns = [
    path("units/", views.unit_list, name="units"),
    path("units/send/", views.send_to_queue, name="send-to-queue"),
    path("units/<int:item_id>/", unit_page.show, name="unit"),
    path("units/<int:item_id>/answers/", unit_page.unseal, name="unseal-unit"),
    path("units/<int:item_id>/check/", unit_page.mark_check, name="check-unit"),
    path("review/", unit_page.next_conflict, name="adjudicate"),
]
