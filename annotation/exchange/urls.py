from django.urls import path

from annotation.exchange import views

urlpatterns = [
    path("originals/<int:original_id>/", views.download_original, name="original"),
    path("imports/", views.upload, name="upload"),
    path("imports/<int:import_id>/", views.one_import, name="import"),
]
