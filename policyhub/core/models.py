from typing import Self

from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    """An account. `is_superuser` marks an administrator; an inactive one stands for an imported coder."""

    invited_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    @property
    def display_name(self) -> str:
        return self.first_name or self.username


class Token(models.Model):
    """It lets a program act as its user."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4, help_text="Of the secret, to tell tokens apart.")
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)


class ProjectQuerySet(models.QuerySet["Project"]):
    def visible(self) -> Self:
        return self.filter(state=Project.State.OPEN)


class Project(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"  # while it is archived, before it is deleted
        PARTIAL = "partial"  # half opened from an archive, or half deleted: its rows can go

    name = models.CharField(
        _("short name"),
        max_length=50,
        unique=True,
        validators=[RegexValidator(r"\A\w[\w.-]*\Z", _("Use letters, digits, - _ and . only."))],
        help_text=_("Used in addresses and on the command line, such as health-policy."),
    )
    title = models.CharField(_("title"), max_length=200)
    is_sample = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="project_name_in_any_case",
                violation_error_message=_("There is already a project with this short name."),
            )
        ]


class Role(models.IntegerChoices):
    """Each role has the rights of those before it."""

    ANNOTATOR = 1, _("Annotator")
    REVIEWER = 2, _("Reviewer")
    MANAGER = 3, _("Manager")


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]


class Event(models.Model):
    """A line of a project's audit log. Rows are only ever added."""

    class Action(models.TextChoices):
        CREATION = "creation", _("Made the project")
        ROLE = "role", _("Gave someone a role")
        REMOVAL = "removal", _("Removed a member")
        PASSWORD = "password", _("Made a link to reset a password")
        IMPORT = "import", _("Started an import")
        HARVEST = "harvest", _("Started a harvest")
        DOCUMENTS = "documents", _("Changed documents")
        CODEBOOK = "codebook", _("Changed a codebook")
        CODEBOOK_DELETION = "codebook-deletion", _("Deleted a codebook")
        DECISION = "decision", _("Decided a unit")
        UNSEALING = "unsealing", _("Opened sealed answers")
        PLAN = "plan", _("Changed the work plan")
        ROUND = "round", _("Started a round")
        ROUND_CLOSING = "round-closing", _("Closed a round")
        QUEUE = "queue", _("Changed what is served first")
        MODEL_SETTINGS = "model-settings", _("Changed the model's settings")
        TRAINING = "training", _("Asked for a new model")
        PIN = "pin", _("Pinned a model")
        UNPIN = "unpin", _("Unpinned a model")
        GROUPING = "grouping", _("Changed a grouping")
        REPORT = "report", _("Saved a report")
        REPORT_DELETION = "report-deletion", _("Deleted a report")
        DOWNLOAD = "download", _("Took data out")
        CANCELLING = "cancelling", _("Cancelled a job")
        RETRY = "retry", _("Tried a job again")
        TITLE = "title", _("Changed the project's title")
        ARCHIVE = "archive", _("Asked for an archive")
        DELETION = "deletion", _("Asked to delete the project")
        OPENING = "opening", _("Opened the project from an archive")

    project = models.ForeignKey(Project, models.CASCADE, related_name="events")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    action = models.CharField(max_length=20, choices=Action)
    about = models.TextField(
        blank=True, help_text="Names and numbers as they were, in the author's language."
    )
    created_at = models.DateTimeField(auto_now_add=True)


class Job(models.Model):
    """A piece of background work. This row is the truth; the broker only wakes a worker."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    project = models.ForeignKey(
        Project, models.CASCADE, null=True, related_name="jobs", help_text="None to open or delete one."
    )
    task = models.CharField(max_length=200, help_text="Dotted path of the function that does the work.")
    arguments = models.JSONField(default=dict)
    title = models.TextField()
    language = models.CharField(max_length=10)
    queue = models.CharField(max_length=20)
    lock = models.CharField(max_length=100, help_text="Jobs with the same lock run one at a time.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="The current step, the result or the error.")
    log = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(help_text="When it was last sent or, once running, seen alive.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["lock"], condition=models.Q(state="running"), name="one_running_job_per_lock"
            )
        ]

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def can_retry(self) -> bool:
        """One from an archive is a record alone, and has no task."""
        return bool(self.task) and self.state in (Job.State.FAILED, Job.State.CANCELLED)

    @property
    def seconds(self) -> float | None:
        if self.started_at and self.finished_at:
            return (self.finished_at - self.started_at).total_seconds()
        return None


ACTIVE_STATES = (Job.State.QUEUED, Job.State.RUNNING)
