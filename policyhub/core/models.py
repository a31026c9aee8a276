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


class Project(models.Model):
    name = models.CharField(
        _("short name"),
        max_length=50,
        unique=True,
        validators=[RegexValidator(r"\A\w[\w.-]*\Z", _("Use letters, digits, - _ and . only."))],
        help_text=_("Used in addresses and on the command line, such as health-policy."),
    )
    title = models.CharField(_("title"), max_length=200)
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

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


class Job(models.Model):
    """A piece of background work. This row is the truth; the broker only wakes a worker."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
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
        return self.state in (Job.State.FAILED, Job.State.CANCELLED)

    @property
    def seconds(self) -> float | None:
        if self.started_at and self.finished_at:
            return (self.finished_at - self.started_at).total_seconds()
        return None


ACTIVE_STATES = (Job.State.QUEUED, Job.State.RUNNING)
