from django.urls import path

from analytics.analyses import ANALYSES
from analytics.pages import analysis, export, groupings, saved, themes, units
from analytics.pages.frame import route_of

urlpatterns = [
    path("report/", analysis.show, {"name": "shares"}, name="report"),
    *(
        path(f"report/{name}/", analysis.show, {"name": name}, name=route_of(name))
        for name in ANALYSES
        if name not in ("shares", "themes")
    ),
    path("report/themes/", themes.show, name="report-themes"),
    path("report/units/", units.show, name="report-units"),
    path("report/top-up/", analysis.top_up, name="top-up"),
    path("report/groupings/", groupings.show, name="groupings"),
    path("report/groupings/<int:grouping_id>/", groupings.show, name="grouping"),
    path("report/saved/", saved.show, name="saved-reports"),
    path("report/saved/add/", saved.add_section, name="add-section"),
    path("report/saved/<int:report_id>/", saved.one, name="saved-report"),
    path("export/", export.export, name="export"),
]
