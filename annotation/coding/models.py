from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook, Dimension
from annotation.corpus.models import Import, Unit
from policyhub.core.models import User

ORDINARY_ROUND = 1  # the number of all work from the open queue


class Queue(models.Model):
    """A codebook's plan of work, its counters and its live ranking."""

    codebook = models.OneToOneField(Codebook, models.CASCADE, primary_key=True, related_name="queue")
    sample_every = models.PositiveSmallIntegerField(default=5)
    per_unit = models.PositiveSmallIntegerField(default=1, help_text="How many people label each unit.")
    double_percent = models.PositiveSmallIntegerField(default=10, help_text="Labelled twice, if that is 1.")
    double_credit = models.FloatField(default=0, help_text="See `plan.is_double_due`.")
    check_every = models.PositiveSmallIntegerField(default=10)
    majority = models.BooleanField(default=False, help_text="Does a majority settle a conflict?")
    served = models.PositiveBigIntegerField(default=0)
    changes = models.PositiveBigIntegerField(default=0, help_text="Final answers made or changed so far.")
    ranking = models.PositiveBigIntegerField(null=True)
    last_round = models.PositiveSmallIntegerField(default=ORDINARY_ROUND)
    sendings = models.PositiveIntegerField(default=0, help_text="How many searches were sent to it.")
    top_ups = models.PositiveIntegerField(
        default=0, help_text="How often groups of the sample were topped up."
    )


class Draw(models.Model):
    """A fixed set of units from which the random sample takes those with the lowest keys."""

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="draws")
    batch = models.ForeignKey(Import, models.CASCADE, related_name="draws")
    frontier = models.FloatField(default=0, help_text="The least it has reached: see `sample._frontier`.")
    goal = models.FloatField(default=0, help_text="A top-up serves its units up to this key.")
    ready = models.BooleanField(default=False, help_text="Its items are hidden until all are written.")


class ItemQuerySet(models.QuerySet["Item"]):
    def of(self, codebook: Codebook) -> Self:
        """Those that count: neither hidden nor retired."""
        return self.filter(draw__codebook=codebook, draw__ready=True).exclude(state=Item.State.RETIRED)

    def answered(self) -> Self:
        mine = {"item": models.OuterRef("pk")}
        return self.filter(
            models.Exists(Answer.objects.filter(**mine)) | models.Exists(Decision.objects.filter(**mine))
        )


def of_counted_items(codebook: Codebook) -> models.Q:
    """For rows that hang on an item. `item__in` would first list every item, however few have such a row."""
    return models.Q(item__codebook=codebook, item__draw__ready=True) & ~models.Q(
        item__state=Item.State.RETIRED
    )


FIRST = 0  # the `sending` of an item that is begun or recalled, which goes before any search
HAS_FREE_PLACE = models.Q(vacancies__gt=models.F("reserved"))


class Item(models.Model):
    """A unit under one codebook. `state` and the fields after it are derived by `finals.settle`."""

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        DISPUTED = "disputed", _("Disputed")
        FINAL = "final", _("Final")
        RETIRED = "retired", _("Retired")

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="+", db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="items", db_index=False)
    draw = models.ForeignKey(Draw, models.CASCADE, related_name="items", db_index=False)
    random_key = models.FloatField()
    answers_wanted = models.PositiveSmallIntegerField(default=1, help_text="Raised when it is first served.")
    is_check = models.BooleanField(default=False, help_text="Its decision is known, and tests annotators.")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    vacancies = models.PositiveSmallIntegerField(default=1, help_text="How many more answers it needs.")
    reserved = models.PositiveSmallIntegerField(default=0, help_text="How many people are assigned to it.")
    asked_from = models.PositiveBigIntegerField(
        default=0, help_text="An answer's id. Whoever has only older ones may be served it again."
    )
    sending = models.PositiveIntegerField(null=True, help_text="The search that put it ahead of the ranking.")
    tops_up = models.BooleanField(default=False, help_text="Its key is below its draw's goal.")

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["unit", "codebook"], name="one_item_per_pair")]
        indexes = [
            models.Index(fields=["draw", "state"], name="item_state"),
            models.Index(
                fields=["codebook", "random_key"], condition=models.Q(vacancies__gt=0), name="item_waiting"
            ),
            models.Index(fields=["codebook", "random_key"], condition=HAS_FREE_PLACE, name="item_free"),
            models.Index(
                fields=["codebook", "sending", "unit"],
                condition=HAS_FREE_PLACE & models.Q(sending__isnull=False),
                name="item_sent",
            ),
            models.Index(
                fields=["codebook", "random_key"], condition=models.Q(state="disputed"), name="item_disputed"
            ),
            models.Index(fields=["codebook"], condition=models.Q(is_check=True), name="item_check"),
            models.Index(
                fields=["codebook", "random_key"],
                condition=models.Q(tops_up=True) & ~models.Q(vacancies=0),
                name="item_top_up",
            ),
        ]


COUNTED_STATES = [state for state in Item.State if state != Item.State.RETIRED]


class Reason(models.TextChoices):
    """Why a unit was served."""

    SAMPLE = "sample", _("Random sample")
    RANKING = "ranking", _("Ranking")
    SEARCH = "search", _("Search")
    IMPORT = "import", _("Imported")
    SECOND = "second", _("Further answer")
    RECALL = "recall", _("Codebook change")
    READING = "reading", _("Reading order")
    CALIBRATION = "calibrate", _("Calibration")
    RELABEL = "relabel", _("Re-labelling by another")
    REPEAT = "repeat", _("Re-labelling by the same person")
    CHECK = "check", _("Check unit")
    SEEN = "seen", _("After seeing other answers")


TESTS = (Reason.CHECK, Reason.REPEAT)  # such answers measure the annotator, and say nothing of the unit


class Round(models.Model):
    """Units that a manager gave to named people. Its answers carry its number, and its kind as reason."""

    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="rounds", db_index=False)
    number = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=10, choices=Reason)
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["codebook", "number"], name="round_number")]


class Assignment(models.Model):
    """One unit of a round, for one person. If it is withdrawn before it is done, it is deleted."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="assignments")
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    annotator = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    place = models.PositiveBigIntegerField()
    opens = models.PositiveIntegerField(default=0, help_text="On a document's first unit: how many it has.")
    awaited = models.BooleanField(help_text="Does the final answer wait for it?")
    earlier = models.JSONField(
        null=True, help_text="For a re-labelling, by dimension: `Tree.read`'s arguments."
    )
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["annotator", "codebook", "place"], condition=models.Q(done=False), name="to_do"
            ),
            # With all that `to_do` can match, or SQLite would scan that one for a single item.
            models.Index(fields=["item", "annotator", "codebook"], name="assignment_of_item"),
        ]


class Rank(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="+", db_index=False)
    ranking = models.PositiveBigIntegerField()
    place = models.PositiveIntegerField()
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    suggested = models.JSONField()
    why = models.JSONField(null=True, help_text="For the annotator: a `kind`, and perhaps a `label`.")

    class Meta:
        indexes = [models.Index(fields=["codebook", "ranking", "place"], name="rank_order")]


class Lease(models.Model):
    """A unit that is out with someone. It is kept after it lapses, so that a late answer still counts."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="leases", db_index=False)
    annotator = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    expires_at = models.DateTimeField()
    skipped = models.BooleanField(default=False)
    lent = models.BooleanField(default=False, help_text="It went out in an offline workbook.")
    round = models.PositiveSmallIntegerField(default=ORDINARY_ROUND)
    reason = models.CharField(max_length=10, choices=Reason)
    suggested = models.JSONField(null=True)
    why = models.JSONField(null=True, help_text="Its rank's.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="one_lease_each")]
        indexes = [models.Index(fields=["annotator", "skipped"], name="lease_holder")]


class Judgement(models.Model):
    """Labels that someone gave a unit. Rows are only ever added: a change is a new row."""

    labels = models.JSONField(help_text="A `scheme.Choice`.")
    revision = models.PositiveIntegerField()
    batch = models.ForeignKey(Import, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Answer(Judgement):
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    key = models.UUIDField(null=True, help_text="Made by the sender, so that a retry is harmless.")
    round = models.PositiveSmallIntegerField(default=ORDINARY_ROUND)
    seconds = models.FloatField(null=True)
    reason = models.CharField(max_length=10, choices=Reason)
    suggested = models.JSONField(null=True, help_text="Null if the answer was blind.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "key"], name="one_answer_per_submit")]


class Decision(Judgement):
    item = models.ForeignKey(Item, models.CASCADE, related_name="decisions")
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    note = models.TextField(blank=True, default="")
    is_example = models.BooleanField(default=False, help_text="Annotators can read it in the codebook.")


class Flag(models.Model):
    """An annotator's question about a unit, open until a reviewer closes it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="flags")
    author = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    key = models.UUIDField(help_text="Made by the sender, so that a retry is harmless.")
    comment = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    reply = models.TextField(blank=True)
    closed_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["author", "key"], name="one_flag_per_submit")]


class FinalAnswer(models.Model):
    """What training and reports use. Written by `finals.settle` alone."""

    class Source(models.TextChoices):
        ANSWERS = "answers"
        MAJORITY = "majority"
        MIXED = "mixed"  # a decision, and answers for the labels that are newer
        IMPORT = "import"
        REVIEWER = "reviewer"

    item = models.ForeignKey(Item, models.CASCADE, related_name="finals", db_index=False)
    dimension = models.ForeignKey(Dimension, models.CASCADE, related_name="+")
    labels = models.JSONField()
    source = models.CharField(max_length=10, choices=Source)
    revision = models.PositiveIntegerField()
    imported = models.BooleanField(help_text="With `revision`, tells which labels it judged.")
    blind = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "dimension"], name="one_final_answer")]
