from django.urls import path

from annotation.teamwork import progress_views

urlpatterns = [path("progress/", progress_views.report, name="progress")]
