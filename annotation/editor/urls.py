from django.urls import path

from annotation.editor import label_views, views

urlpatterns = [
    path("codebook/", views.show, name="codebook"),
    path("codebook/new/", views.create, name="new-codebook"),
    path("codebook/starters/", views.create_from_starter, name="starter-codebook"),
    path("codebook/import/", views.create_from_file, name="import-codebook"),
    path("codebook/<int:codebook_id>/", views.edit_codebook, name="edit-codebook"),
    path("codebook/<int:codebook_id>/dimensions/", views.add_dimension, name="add-dimension"),
    path("codebook/<int:codebook_id>/revisions/", views.revisions, name="codebook-revisions"),
    path("codebook/<int:codebook_id>/import/", views.update_from_file, name="update-codebook"),
    path("codebook/<int:codebook_id>/export/", views.export, name="export-codebook"),
    path("codebook/<int:codebook_id>/delete/", views.delete, name="delete-codebook"),
    path("codebook/dimensions/<int:dimension_id>/", views.edit_dimension, name="edit-dimension"),
    path("codebook/dimensions/<int:dimension_id>/labels/", label_views.add, name="add-labels"),
    path("codebook/labels/<int:label_id>/", label_views.edit, name="edit-label"),
    path("codebook/labels/<int:label_id>/move/", label_views.move, name="move-label"),
    path("codebook/labels/<int:label_id>/merge/", label_views.merge, name="merge-label"),
    path("codebook/labels/<int:label_id>/split/", label_views.split, name="split-label"),
    path("codebook/labels/<int:label_id>/retire/", label_views.retire, name="retire-label"),
    path("codebook/labels/<int:label_id>/restore/", label_views.restore, name="restore-label"),
]
