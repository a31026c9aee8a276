from django.urls import path

from modeling.pages import experiments, loop, recipes, scores, simulation, terms, trial, versions

urlpatterns = [
    path("model/", scores.show, name="model"),
    path("model/versions/", versions.version_list, name="model-versions"),
    path("model/versions/<int:version_id>/pin/", versions.pin, name="pin-model"),
    path("model/versions/<int:version_id>/download/", versions.download_version, name="download-model"),
    path("model/train/", recipes.show, name="train-recipe"),
    path("model/train/predictions/", recipes.import_predictions, name="import-predictions"),
    path("model/experiments/", experiments.show, name="experiments"),
    path("model/terms/", terms.show, name="terms"),
    path("model/settings/", loop.settings_page, name="model-settings"),
    path("model/part/", loop.choose_part, name="model-part"),
    path("model/try/", trial.show, name="try-model"),
    path("model/simulation/", simulation.show, name="simulation"),
    path("codebooks/<int:codebook_id>/train/", loop.train, name="train"),
]
