from django.urls import path

from annotation.teamwork import progress_urls, views

urlpatterns = [
    path("rounds/", views.overview, name="rounds"),
    *(
        path(f"rounds/{kind}/", views.new_round, {"kind": kind}, name=f"new-{kind}-round")
        for kind in views.KINDS
    ),
    path("rounds/<int:round_id>/", views.one_round, name="round"),
    path("rounds/<int:round_id>/close/", views.close_round, name="close-round"),
    *progress_urls.urlpatterns,
]
