from django.urls import path

from modeling.pages import loop, scores, simulation, trial

urlpatterns = [
    path("model/", scores.show, name="model"),
    path("model/versions/", loop.version_list, name="model-versions"),
    path("model/versions/<int:version_id>/pin/", loop.pin, name="pin-model"),
    path("model/settings/", loop.settings_page, name="model-settings"),
    path("model/part/", loop.choose_part, name="model-part"),
    path("model/try/", trial.show, name="try-model"),
    path("model/simulation/", simulation.show, name="simulation"),
    path("codebooks/<int:codebook_id>/train/", loop.train, name="train"),
]
