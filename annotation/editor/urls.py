from django.urls import path

from annotation.editor import views

urlpatterns = [
    path("codebook/", views.show, name="codebook"),
    path("codebooks/new/", views.create, name="new-codebook"),
    path("codebooks/instruments/", views.create_instruments, name="instruments-codebook"),
    path("codebooks/<int:codebook_id>/dimensions/", views.add_dimension, name="add-dimension"),
    path("dimensions/<int:dimension_id>/labels/", views.add_labels, name="add-labels"),
    path("labels/<int:label_id>/", views.edit_label, name="edit-label"),
]
