from django.urls import path

from annotation.agreement import views

urlpatterns = [
    path("agreement/", views.agreement, name="agreement"),
    path("agreement/labels/<int:label_id>/", views.differing_units, name="differing-units"),
]
