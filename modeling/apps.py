from django.apps import AppConfig


class ModelingConfig(AppConfig):
    name = "modeling"

    def ready(self) -> None:
        from annotation.coding.finals import labelling_changed
        from modeling.triggers import retrain_if_due

        labelling_changed.connect(retrain_if_due)
