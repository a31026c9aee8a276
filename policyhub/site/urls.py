from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path
from django.views.i18n import set_language

from annotation.coding.urls import queue_calls
from policyhub.core.views import accounts, audit, health, jobs, team, tokens
from policyhub.site import views
from policyhub.site.api import reference
from policyhub.site.api import urls as api_urls
from policyhub.site.safekeeping import views as safekeeping

project_pages: list[URLPattern | URLResolver] = [
    path("", views.overview, name="project"),
    path("", include("annotation.coding.urls")),
    path("", include("annotation.review.urls")),
    path("", include("annotation.agreement.urls")),
    path("", include("annotation.editor.urls")),
    path("", include("annotation.teamwork.urls")),
    path("", include("annotation.curation.urls")),
    path("", include("annotation.exchange.urls")),
    path("imports/web/", include("annotation.harvest.urls")),
    path("", include("modeling.pages.urls")),
    path("", include("analytics.pages.urls")),
    path("jobs/", jobs.job_list, name="jobs"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<int:job_id>/retry/", jobs.retry, name="retry-job"),
    path("settings/", safekeeping.settings_page, name="project-settings"),
    path("settings/delete/", safekeeping.delete, name="delete-project"),
    path("audit/", audit.show, name="audit"),
    path("team/", team.team, name="team"),
    path("team/<int:membership_id>/remove/", team.remove, name="remove-member"),
    path("team/<int:membership_id>/password/", team.reset_password, name="reset-password"),
]

urlpatterns = [
    path("api/projects/<str:project>/codebooks/<int:codebook_id>/", include(queue_calls)),
    path("projects/<str:project>/", include(project_pages)),
    path(reference.PREFIX, include(api_urls)),
    path("api/v1/schema/", reference.download, name="api-schema"),
    path("api/v1/<path:rest>", reference.unknown, name="api-unknown"),
    path(reference.PREFIX, reference.unknown, name="api-root"),
    path("api/docs/", reference.page, name="api-docs"),
    path("", views.home, name="home"),
    path("new-project/", views.new_project, name="new-project"),
    path("sample-project/", views.sample_project, name="sample-project"),
    path("archives/", safekeeping.archives, name="archives"),
    path("archives/jobs/<int:job_id>/", safekeeping.change_job, name="archive-job"),
    path("archives/<str:name>/", safekeeping.one_archive, name="archive"),
    path("setup/<str:token>/", accounts.setup, name="setup"),
    path("join/<str:uidb64>/<str:token>/", accounts.Join.as_view(), name="join"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.ChangePassword.as_view(), name="password"),
    path("tokens/", tokens.show, name="tokens"),
    path("health/", health.show, name="health"),
    path("language/", login_not_required(set_language), name="language"),
]
handler500 = views.server_error
