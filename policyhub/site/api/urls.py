from django.urls import URLPattern, path

from policyhub.site.api import codebooks, imports, jobs, labelling, models, projects, reports, review, units
from policyhub.site.api.frame import Handler, view


def _route(address: str, **methods: Handler) -> URLPattern:
    return path(f"projects/{address}", view(**methods))


def _of_project(address: str, **methods: Handler) -> URLPattern:
    return _route(f"<str:project>/{address}", **methods)


urlpatterns = [
    _route("", get=projects.list_projects, post=projects.create_project),
    _of_project("", get=projects.get_project),
    _of_project("members/", get=projects.list_members, post=projects.set_role),
    _of_project("events/", get=projects.list_events),
    _of_project("imports/", get=imports.list_imports, post=imports.start_import),
    _of_project("imports/<int:import_id>/", get=imports.get_import),
    _of_project("documents/", get=units.list_documents),
    _of_project("units/", get=units.list_units),
    _of_project("export/units/", get=units.export_units),
    _of_project("export/answers/", get=units.export_answers),
    _of_project("codebooks/", get=codebooks.list_codebooks, post=codebooks.create_codebook),
    _of_project("codebooks/<int:codebook_id>/", get=codebooks.get_codebook, patch=codebooks.update_codebook),
    _of_project("next/", post=labelling.next_units),
    _of_project("units/<int:unit_id>/answer/", post=labelling.answer_unit),
    _of_project("units/<int:unit_id>/skip/", post=labelling.skip_unit),
    _of_project("units/<int:unit_id>/flag/", post=labelling.flag_unit),
    _of_project("restore-skipped/", post=labelling.restore_skipped),
    _of_project("review/", get=review.list_for_review),
    _of_project("units/<int:unit_id>/", get=review.get_unit),
    _of_project("units/<int:unit_id>/unseal/", post=review.unseal_unit),
    _of_project("units/<int:unit_id>/decide/", post=review.decide_unit),
    _of_project("units/<int:unit_id>/close-flags/", post=review.close_flags),
    _of_project("agreement/", get=review.get_agreement),
    _of_project("jobs/", get=jobs.list_jobs),
    _of_project("jobs/<int:job_id>/", get=jobs.get_job),
    _of_project("jobs/<int:job_id>/cancel/", post=jobs.cancel_job),
    _of_project("jobs/<int:job_id>/retry/", post=jobs.retry_job),
    _of_project("models/", get=models.list_models, post=models.train_model),
    _of_project("models/<int:number>/", get=models.get_model),
    _of_project("models/<int:number>/pin/", put=models.pin_model, delete=models.unpin_model),
    _of_project("models/<int:number>/download/", get=models.download_model),
    _of_project("predictions/", post=models.predict_texts),
    _of_project("predictions/<int:prediction_id>/", get=models.get_prediction),
    _of_project("reports/<str:analysis>/", get=reports.get_report),
    _of_project("themes/", post=reports.find_themes),
    _of_project("themes/<int:job_id>/", get=reports.get_themes),
    _of_project("saved-reports/", get=reports.list_saved_reports, post=reports.save_report),
    _of_project("saved-reports/<int:report_id>/", get=reports.download_saved_report),
]
