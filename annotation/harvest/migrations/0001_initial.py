import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Harvest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                ("options", models.JSONField(help_text="Its `Plan`.")),
                (
                    "in_round",
                    models.BooleanField(
                        default=False, help_text="A run was cut off: the next one goes on with it."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="harvests",
                        to="core.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Address",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Listing page"), (2, "Attachment"), (3, "Document")]
                    ),
                ),
                ("url", models.TextField()),
                ("title", models.TextField(blank=True, help_text="The words of the link to it.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("imported", "Imported"),
                            ("fetched", "Fetched"),
                            ("waiting", "Waiting"),
                            ("known", "Already in the project"),
                            ("left-out", "Left out"),
                            ("unreadable", "Unreadable"),
                            ("failed", "Failed"),
                            ("refused", "Not allowed"),
                            ("listed", "Listing read"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("landed", models.TextField(blank=True, help_text="Where its redirects ended.")),
                ("name", models.TextField(blank=True, help_text="Of its file.")),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "original",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="corpus.original",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="harvest.address",
                    ),
                ),
                (
                    "harvest",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="addresses",
                        to="harvest.harvest",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["harvest", "state", "kind", "id"], name="address_turn")],
                "constraints": [models.UniqueConstraint(fields=("harvest", "url"), name="address_once")],
            },
        ),
    ]
