from django.urls import path

from annotation.harvest import views

urlpatterns = [
    path("", views.harvest_list, name="harvests"),
    path("<int:harvest_id>/", views.one_harvest, name="harvest"),
    path("<int:harvest_id>/run/", views.run, name="run-harvest"),
    path("<int:harvest_id>/copy/", views.copy, name="copy-harvest"),
]
