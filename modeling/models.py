from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook
from modeling.learners import names
from modeling.learners.recipes import FINE_TUNED, IMPORTED, LLM, QUICK, SVM, Recipe
from policyhub.core.models import Job, Project, User

STRATEGY_NAMES = {
    names.DEFAULT: _("Most informative"),
    names.UNCERTAINTY: _("Least certain"),
    names.DIVERSE: _("Most varied"),
    names.RARE: _("Rare labels"),
    names.RANDOM: _("Random order"),
}


class ModelVersion(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=30)
    encoder = models.TextField(blank=True, default="", help_text="Whose embeddings it uses, if any.")
    seed = models.PositiveBigIntegerField()
    revision = models.PositiveIntegerField(help_text="The codebook's, when it was trained.")
    trained_on = models.PositiveIntegerField(help_text="Units with a final answer.")
    data = models.JSONField(default=dict, help_text="More about what it learnt from: see `training`.")
    label_ids = models.JSONField(help_text="The columns of its prediction matrix.")
    scores = models.JSONField(help_text="For each dimension: micro and macro F1, and what they rest on.")
    details = models.JSONField(default=dict, help_text="By dimension id: see `evaluation`.")
    extensions = models.PositiveIntegerField(default=0, help_text="How often new units were predicted.")
    is_restorable = models.BooleanField(default=False, help_text="Are its weights still kept?")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["codebook", "number"], name="version_number")]

    @property
    def folder(self) -> Path:
        return settings.HOME / "models" / str(self.codebook_id)

    @property
    def predictions_path(self) -> Path:
        """Each extension is a new file, as Windows cannot replace one that an export is reading."""
        return self.folder / f"{self.number}{f'.{self.extensions}' if self.extensions else ''}.npy"

    @property
    def weights_path(self) -> Path:
        return self.folder / f"{self.number}.npz"

    @property
    def classifiers_path(self) -> Path:
        """A folder, with one in it for each dimension that the recipe covers."""
        return self.folder / str(self.number)

    @property
    def full_recipe(self) -> Recipe:
        return Recipe.stored(self.data.get("recipe", {"name": self.recipe}))

    @property
    def has_classifiers(self) -> bool:
        return self.recipe in (*FINE_TUNED, SVM)

    @property
    def is_listed(self) -> bool:
        """Its predictions were given. No text goes to a language model unasked, so later units get none."""
        return self.recipe in (LLM, IMPORTED)

    @property
    def quick_corrects(self) -> bool:
        """Whether shares are corrected on the quick model's probabilities, in place of this recipe's."""
        return self.recipe != QUICK and not self.data.get("corrects")

    @property
    def can_predict(self) -> bool:
        return self.is_restorable and not self.is_listed


class Loop(models.Model):
    """A codebook's learning loop: when and from what it learns, how it ranks, and which version is live."""

    class Schedule(models.IntegerChoices):
        NEVER = 0, _("Never")
        HOURLY = 1, _("Every hour")
        SIX_HOURLY = 6, _("Every 6 hours")
        DAILY = 24, _("Every day")
        WEEKLY = 168, _("Every week")

    codebook = models.OneToOneField(Codebook, models.CASCADE, primary_key=True, related_name="loop")
    retrain_every = models.PositiveIntegerField(default=20, help_text="New final answers; 0 is never.")
    retrain_hours = models.PositiveSmallIntegerField(choices=Schedule, default=Schedule.NEVER)
    recipe = models.JSONField(null=True, help_text="What retraining uses, if not the quick one.")
    strategy = models.CharField(max_length=20, choices=STRATEGY_NAMES, default=names.DEFAULT)
    encoder = models.TextField(blank=True, default="", help_text="With none given, the site's.")
    encoder_problem = models.JSONField(null=True, help_text="The facts of an `EncoderProblem`.")
    part = models.TextField(blank=True, default="", help_text="A search of the units, as in its address.")
    changes_seen = models.PositiveBigIntegerField(default=0, help_text="`Queue.changes` at the last run.")
    asked_at = models.DateTimeField(null=True, help_text="When the last run was asked for.")
    live = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    is_pinned = models.BooleanField(default=False, help_text="New versions do not go live.")

    @property
    def is_automatic(self) -> bool:
        return bool(self.retrain_every or self.retrain_hours)

    @property
    def wanted_encoder(self) -> str:
        """Its name or folder; empty for TF-IDF alone."""
        name = self.encoder or settings.ENCODER
        return "" if name.casefold() == names.NO_ENCODER else name

    @property
    def failure(self) -> dict[str, str] | None:
        """Why the wanted encoder did not work, when it was last tried."""
        problem = self.encoder_problem
        return problem if problem and problem["encoder"] == self.wanted_encoder else None


class Vocabulary(models.Model):
    """A project's own words, one on each line."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    terms = models.TextField(blank=True, default="", help_text="Each is one word to the segmenter.")
    stop_words = models.TextField(blank=True, default="")
    mined = models.JSONField(null=True, help_text="Candidates for terms: see `recipes.vocabulary`.")


class RecipeRun(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.CASCADE, related_name="recipe_run")
    plan = models.JSONField(help_text="See `recipes.planning`.")
    epochs = models.JSONField(default=dict, help_text="By dimension id, as they end.")


class Experiment(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="experiments")
    job = models.OneToOneField(Job, models.CASCADE, related_name="experiment")
    result = models.JSONField(help_text="See `recipes.experimenting`.")


class Simulation(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="simulations")
    job = models.OneToOneField(Job, models.CASCADE, related_name="simulation")
    result = models.JSONField(help_text="See `simulating`.")


class Trial(models.Model):
    """What the live model made of a text that someone typed. Each person's last one is kept."""

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    text = models.TextField()
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+")
    result = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["codebook", "author"], name="one_trial_each")]


class Inquiry(models.Model):
    """Texts that a program sent, and what the live model made of them."""

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="+")
    texts = models.JSONField()
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+")
    result = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)


def loop_of(codebook: Codebook) -> Loop:
    return Loop.objects.select_related("live").defer("live__details").get_or_create(codebook=codebook)[0]


def live_version(codebook: Codebook) -> ModelVersion | None:
    loop = Loop.objects.select_related("live").defer("live__details").filter(codebook=codebook).first()
    return loop.live if loop else None
