from django.urls import path

from annotation.curation import document_list, document_page

urlpatterns = [
    path("documents/", document_list.show, name="documents"),
    path("documents/change/", document_list.change, name="change-documents"),
    path("documents/export/", document_list.export, name="export-documents"),
    path("documents/<int:document_id>/", document_page.show, name="document"),
    path("documents/<int:document_id>/change/", document_page.change, name="change-document"),
    path("documents/<int:document_id>/metadata/", document_page.edit_metadata, name="document-metadata"),
    path("documents/<int:document_id>/split/<int:unit_id>/", document_page.split_unit, name="split-unit"),
]
