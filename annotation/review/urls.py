from django.urls import path

from annotation.review import views

urlpatterns = [
    path("units/", views.unit_list, name="units"),
    path("units/send/", views.send_to_queue, name="send-to-queue"),
    path("units/<int:item_id>/", views.unit_detail, name="unit"),
]
